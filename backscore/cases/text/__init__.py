"""From a case's fields to the one text that the model reads. `preparing` and `stored` are the ways in."""
