"""A failed build's error, with its remedies checked against the facts."""
