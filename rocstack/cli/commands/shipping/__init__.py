"""Package, install and automate."""
