"""The differential test: `derive` and reuse, held against plain builds of generated projects."""
