"""The rules, by subject. Each takes a failed step, and gives a diagnosis or None."""
