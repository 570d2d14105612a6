"""The frozen types: stacks, components, recipes, relations and derivations."""
