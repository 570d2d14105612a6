# The fields of --json; cli/json_fields.py explains the notation.
documents:
  report:
    report?: text = The page's path.
    html?: text = The page itself, with `-o -`.
    components: map of object = Each one's `status` and `note`; for builds also `blocked_by`, `blocks`, `failed_at`, `older_method`, `confirmation`, `undecided` and `checks`; for audits `changes`.
parts:
  ERROR:
    kind: text = A stable word; [failures](failures.md) lists them.
    message: text = What went wrong, with file and line where there is one.
    hint?: text = What to do.
    evidence?: list of text = The lines that show it.
    notes?: list of text = For a failed step, the command that failed, what has changed since it last passed, and what was tried.
