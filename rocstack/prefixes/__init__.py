"""Installing built components without root, and selecting among installations."""
