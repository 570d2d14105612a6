"""Write and mend recipes."""
