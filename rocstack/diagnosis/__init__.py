"""From a failed step's log to its cause."""
