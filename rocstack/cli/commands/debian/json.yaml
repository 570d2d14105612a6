# The fields of --json; cli/json_fields.py explains the notation.
documents:
  rebuild:
    components: map of object = Each source's `status`, `log` and `failure`, as in a BUILD; with `--lintian` and `--compare`, also `lintian` and `differences`.
    packages: list of text = The packages' paths.
    index: any = The repository's index files.
    regressions?: list of text = With `--reverse`, what built before and fails now.
    broken_before?: any = What failed without the new packages too.
    untested?: any = What could not be tried.
