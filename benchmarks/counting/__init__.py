"""How well `volumes` counts, and how much the option map gains."""
