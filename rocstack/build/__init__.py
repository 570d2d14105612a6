"""Building components: keys, steps, the schedule, locks and the executor."""
