"""Read the evidence in a browser."""
