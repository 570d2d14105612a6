# The fields of every --json document. The JSON Schemas and docs/reference/json.md come from here.
#
# A line is `field: type = meaning`, and a field that may be absent ends in `?`. A type is text,
# number, boolean, object, any, the name of a part, `list of T`, `map of T` or `T or U`.
documents:
  build:
    components: map of BUILD = The components named, and what they need.
  derive, audit:
    components: map of DERIVATION = By component, or by source package. An audit has [more fields](audits.md#json).
    warnings?: list of WARNING = What makes a build suspect.
    not_written?: map of ERROR = Why `--write` left a manifest alone.
  verify:
    components: map of DERIVATION = Each also has `verdict` and `manifest`, a `remedy` where its list is wrong, and with `--reproducible` `reproducible` and `differs`.
    changed?: map of text = With `--changed-since`, why each component was checked.
    unchanged?: list of text = Those that were not.
  new:
    components: map of DERIVATION = The new component.
    manifest?: text = The manifest that was written.
    graph?: text or null = The graph that was written.
  bump:
    component: text = Its name.
    old: text = The version before.
    new: text = The version now.
    source: object = The new source, as the manifest has it.
    written: list of text = The files that changed.
    change: object or null = The entries `added` and `removed`, `since` the `declared` or the `derived` list.
    components: map of DERIVATION = The new version's derivation.
  why:
    component?: text = The first name.
    needed?: text = The second.
    chains?: list of list of text = The ways from one component or source to the other.
    more?: boolean = Whether `--limit` cut them short.
    edges?: list of object = For source packages, the `entries` by which each `source` `needs` the next.
    verdict?: text = What the derivation or the audit says of the entry.
    witness?: WITNESS or null = Its evidence.
    files?: list of text = The files of it that the build used.
    current?: boolean = False if the result is outdated, which `outdated` then explains.
  report:
    report?: text = The page's path.
    html?: text = The page itself, with `-o -`.
    components: map of object = Each one's `status` and `note`; for builds also `blocked_by`, `blocks`, `failed_at`, `older_method`, `confirmation`, `undecided` and `checks`; for audits `changes`.
  status:
    status: text = The graph's.
    components: map of text = Each component's.
  doctor:
    ready: boolean = Whether all that is required is there.
    checks: list of object = Each with `name`, `ok`, `required`, `detail` and `remedy`.
  list:
    components?: list of object = Each with `name`, `version`, `summary`, `status`, `method` and `built_at`.
    graphs?: list of object = Each with `name`, `container`, `status` and `components`.
    containers?: list of object = Each with `name`, `suite` and `summary`.
  show:
    name: text = The component's. One that is built also has its manifest's keys as resolved, and its `commands`.
    summary: text = What it is.
    status: text = How far it has been taken.
    method: number or null = The version of the method that showed this.
    built_at: list of object = Other versions of the recipe that were built, each with `version`, `graph` and `status`.
    packages?: list of text = What stands in for a provided component.
  check:
    problems: list of object = Each with `file`, `line`, `kind` and `message`.
  patch:
    files: list of text = The files that were edited.
    left_out: any = What a patch cannot hold.
    patch?: text = The patch that was written.
    manifest?: text = The manifest that now lists it.
    replaces?: text or null = The patch that it takes the place of.
    diff?: text = The patch's text, where there is no manifest.
  order:
    order: list of text = Needs come first.
    waves: list of list of text = What can be built side by side.
    cycles: list of list of text = The members of each cycle.
    critical_path?: any = With `--waves`, the longest chain by recorded build times.
    needs?: map of list of text = For source packages, the edges.
    explained?: list of object = Each cycle's `members`, `edges` and `order`, the `cut` that opens it, whether that is `proven` smallest, and `ties`.
    tangles?: list of object = Groups too large for that, with `members` and `loops`.
  deps, rdeps:
    components: list of text = The names given.
    deps?: list of text = What they need, in build order.
    rdeps?: list of text = What needs them.
    direct: list of text = Those of them that are one edge away.
  affected:
    rebuild: list of text = In build order.
    reasons: map of text = Why each is there.
  graph:
    graph: text = Its name.
    nodes: list of object = Each with `name`, `version`, `provided` and `summary`.
    edges: list of object = Each with `from`, `to` and `kind`.
    text?: text = The picture in the `--format` asked for.
  diff:
    old: text = The first graph.
    new: text = The second.
    settings: list of object = What differs for the whole graph, each with `key`, `old` and `new`.
    added: list of text = Components of the second alone.
    removed: list of text = Components of the first alone.
    changed: map of list of object = What differs for each component.
  package:
    packages: list of text = The packages' paths.
    records: list of text = The build records and SBOMs.
    index: list of text = The repository's index files.
    warnings: list of WARNING = What makes a build suspect.
  rebuild:
    components: map of object = Each source's `status`, `log` and `failure`, as in a BUILD.
    packages: list of text = The packages' paths.
    index: any = The repository's index files.
    regressions?: list of text = With `--reverse`, what built before and fails now.
    broken_before?: any = What failed without the new packages too.
    untested?: any = What could not be tried.
  prefix install, prefix rollback:
    name: text = The prefix's.
    generation: number = The generation that is now current.
    path: text = Its folder.
    components: map of object = The builds in it.
    older_method: list of text = Those that an older method made.
    brought: any = The distribution's packages that `--with-depends` added.
    changed?: boolean = False if the install found nothing to do.
    warnings?: list of WARNING = What may keep its programs from running.
  prefix list:
    prefixes: list of object = Each generation, with the fields above and `current`.
  prefix env:
    env: map of text = The variables to set.
    unset: list of text = Those to remove.
  prefix which:
    binary: text = The file asked about.
    prefix: text or null = The prefix that was selected.
    libraries: list of object = Each with `soname`, `path`, `origin`, `component` and `version`.
    warnings: list of text = Mixtures that may go wrong.
    problems: list of text = What keeps it from starting.
  prefix uninstall:
    removed: text = The prefix or the generation.
  export debian:
    source: text = The unpacked source package.
    dsc: text = Its .dsc.
    files: list of text = All that was written.
    build_depends: list of text = The list in debian/control.
  export dockerfile:
    dockerfile: text = Its text.
    context: text or null = The folder to build it in.
  inspect:
    gpu: text or null = The target asked about.
    files: list of object = Each with `path`, `kind`, `targets`, `runs`, `failure` and `condition`, and for split code `family` and `packs`.
    override: text or null = A value of `HSA_OVERRIDE_GFX_VERSION` under which all would run.
    problems: list of object = What could not be read.
  lock:
    lock: text = The file's path.
    written: boolean = False if nothing changed.
    sources: number = Sources pinned.
    base: number = Packages of the base.
    packages: number = Other packages.
    changes: list of object = Each pin that moved, with `name`, `old` and `new`.
  fetch:
    components: map of object = Each one's `status` and `failure`.
    packages: number = How many .deb files the builds need.
    bytes: number = Their size.
  update:
    container: text = Its name.
    changed: boolean = Whether the index is new.
  cache:
    folder: text = The cache's path.
    bytes: number = Its size.
    areas: map of object = The same for each kind of entry.
    linked: any = Areas that are links to elsewhere, and are left alone.
  cache verify:
    verified: number = Entries read.
    damaged: list of object = Each with `area`, `key` and `reason`.
    dropped: boolean = Whether they were removed.
  cache prune:
    removed: list of text = Entries that went.
    trimmed: list of text = Entries of which a part went.
    bytes: number = The space freed.
    dry_run: boolean = True if nothing really went.

parts:
  ERROR:
    kind: text = A stable word; [failures](failures.md) lists them.
    message: text = What went wrong, with file and line where there is one.
    hint?: text = What to do.
    evidence?: list of text = The lines that show it.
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
  DERIVATION:
    status: text = One of `derived`, `failed` and `skipped`. Only the first has the fields after `log`.
    failure?: ERROR = Why it failed.
    log?: text or null = The failed build's log.
    build_depends?: list of text = The minimal packages, with those that stand in for a provided component.
    needs?: list of text = The minimal components.
    implied?: list of text = Used directly, but pulled in by another entry. Debian Policy asks for them, so `--write` keeps them.
    unused?: list of text = Declared, and can go.
    added?: list of text = Not declared, and had to be found.
    undecided?: list of text = Shown neither needed nor unused. They stay in the list, with no witness.
    undecided_because?: map of text = The reason for each.
    test_only?: list of text = Those of `unused` that the tests use. `--write` moves them to `test-depends` or `test-needs`.
    witnesses?: map of WITNESS = For each decided entry of `build_depends` and `needs`.
    depends?: list of text = The result's runtime dependencies.
    control?: text = The shortest Build-Depends line, with versions and build profiles.
    confirmation?: text or null = How the list was held against the reference; `rebuilt` (nothing reused), `replayed`, or `none` (it is the reference's own root).
    comparison?: text = The test that trials had to pass; `bit-for-bit`, `structural`, or `none` if there was no trial.
    unreproducible?: list of text = The files of which varying parts were let off.
    checks?: list of object = Warnings about the result, each with `check` and `message`.
    hints?: list of text = Optional things that the build looked for in vain.
    declared?: list of text = The candidates.
    stand_ins?: map of list of text = The packages that stand in for each provided component.
    implied_files?: map of list of text = What each implied entry was used for.
    chosen?: list of object = Settings that discovery made for a bare source, each with `kind`, `name`, `value` and `reason`.
    source_stand_in?: text or null = What took the place of the real source.
    container?: text = The distribution.
    versions?: map of text = Every package in the list's root. The result holds for these.
  WITNESS:
    kind: text = Either `fails` or `changes-output`.
    evidence: text = The error, or the difference.
    cause: text or null = Either `named` (tied to what was taken away) or `repeated` (it came back while controls passed).
    files: map of list of text = The files that the build used, by package.
    log: text or null = The trial's log.
