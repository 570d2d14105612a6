"""A distribution's base system, on which every root stands."""
