"""Which cases to label, and making the labels that there are stand for all tickets."""
