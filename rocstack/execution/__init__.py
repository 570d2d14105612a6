"""Running a recipe's steps in a root: the machine, the executor and the runner."""
