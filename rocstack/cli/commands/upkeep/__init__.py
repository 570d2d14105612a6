"""Pin inputs, and look after the machine."""
