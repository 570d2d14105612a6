"""The cache folder and what is kept in it."""
