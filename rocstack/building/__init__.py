"""Building components: planning, keys, the schedule, and finished builds with their packages."""
