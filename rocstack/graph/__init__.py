"""Questions on a dependency graph: order, paths, cuts and changes."""
