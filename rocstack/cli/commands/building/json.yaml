# The fields of --json; cli/json_fields.py explains the notation.
documents:
  build:
    components: map of BUILD = The components named, and what they need.
    measures?: RUN_MEASURES = What the run took.
    estimate?: RUN_ESTIMATE = With `--dry-run`, what it would take.
    left_out?: map of text = With no component named, those that the GPU targets rule out, and why.
    mended?: map of MEND = With `--mend`, what each manifest has gained.
    report?: text or null = With `--mend`, the file to send to us, if anything changed or failed.
parts:
  MEND:
    manifest: text or null = The file that was written.
    build_depends: map of text = The packages that were added, each with the error that called for it.
    needs: map of text = The same for components.
  WARNING:
    kind: text = A stable word; [failures](failures.md) lists them.
    message: text = What is suspect, and what to do.
    component?: text or null = Whose it is.
  BUILD:
    status: text = One of `built`, `cached`, `provided`, `failed` and `skipped`; with `--configure-only`, also `configured`.
    log: text or null = The log's path.
    artifacts: list of text = The package that holds the result.
    failure: ERROR or null = Why it failed.
    warnings: list of WARNING = What makes it suspect.
    key?: text = The hash of its inputs.
    digest?: text = The hash of its output.
    depends?: list of text = Its runtime dependencies.
    reused?: number = Commands that were replayed.
    reasons?: list of text = With `--dry-run`, why it would be built.
    measures?: BUILD_MEASURES = What its steps took, if they ran.
    estimate?: BUILD_ESTIMATE = With `--dry-run`, what its build would take.
  BUILD_MEASURES:
    seconds: number = Wall time, with its waits.
    cpu_seconds: number = CPU time.
    peak_memory: number = In bytes.
    waited_seconds: number = The time in which nothing of it ran, for lack of a core or of memory.
    restarts: number = Commands that were ended for lack of memory, and run again.
  RUN_MEASURES:
    seconds: number = Wall time.
    peak_memory: number = In bytes, of all builds on this machine together.
    critical_path: object = The `components` of the slowest chain that was built, and its `seconds`, with roots and packaging.
  BUILD_ESTIMATE:
    basis: text = One of `measured`, `manifest` and `none`. A figure that is not known is 0.
    seconds: number = Wall time, if it had all the cores.
    core_seconds: number = Its work.
    peak_memory: number = In bytes.
    disk: number = The bytes that it takes while it runs.
    output_bytes: number = The bytes that it installs.
  RUN_ESTIMATE:
    seconds: number = Wall time.
    peak_memory: number = In bytes.
    disk: number = In bytes, without roots, sources and recorded commands.
    unknown: list of text = The components that have no estimate, and count for nothing.
