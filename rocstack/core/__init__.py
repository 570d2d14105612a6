"""Pure logic: nothing here reads a file, starts a process or prints."""
