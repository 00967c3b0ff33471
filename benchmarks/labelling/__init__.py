"""How right Backscore is on the labels that teams really have, and how many it needs."""
