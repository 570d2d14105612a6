"""CI pipelines with a job a component, as the plain data of their YAML files."""
