# The fields of --json; cli/json_fields.py explains the notation.
documents:
  build:
    components: map of BUILD = The components named, and what they need.
parts:
  WARNING:
    kind: text = A stable word; [failures](failures.md) lists them.
    message: text = What is suspect, and what to do.
    component?: text or null = Whose it is.
  BUILD:
    status: text = One of `built`, `cached`, `provided`, `failed` and `skipped`.
    log: text or null = The log's path.
    artifacts: list of text = The package that holds the result.
    failure: ERROR or null = Why it failed.
    warnings: list of WARNING = What makes it suspect.
    key?: text = The hash of its inputs.
    digest?: text = The hash of its output.
    depends?: list of text = Its runtime dependencies.
    reused?: number = Commands that were replayed.
    reasons?: list of text = With `--dry-run`, why it would be built.
