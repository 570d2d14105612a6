"""What can be ruled out before any build starts."""
