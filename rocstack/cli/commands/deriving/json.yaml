# The fields of --json; cli/json_fields.py explains the notation.
documents:
  derive, audit:
    components: map of DERIVATION = By component, or by source package. An audit has [more fields](audits.md#json).
    warnings?: list of WARNING = What makes a build suspect.
    not_written?: map of ERROR = Why `--write` left a manifest alone.
  verify:
    components: map of DERIVATION = Each also has `verdict` and `manifest`, a `remedy` where its list is wrong, and with `--reproducible` `reproducible` and `differs`.
    changed?: map of text = With `--changed-since`, why each component was checked.
    unchanged?: list of text = Those that were not.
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
  status:
    status: text = The graph's.
    components: map of text = Each component's.
parts:
  DERIVATION:
    status: text = One of `derived`, `failed` and `skipped`. Only the first has the fields after `log`.
    failure?: ERROR = Why it failed.
    log?: text or null = The failed build's log.
    build_depends?: list of text = The minimal packages, with those of a provided component.
    needs?: list of text = The minimal components.
    implied?: list of text = Used directly, but pulled in by another entry. Debian Policy asks for them, so `--write` keeps them.
    unused?: list of text = Declared, and can go.
    added?: list of text = Not declared, and had to be found.
    undecided?: list of text = Shown neither needed nor unused. They stay in the list, with no witness.
    undecided_because?: map of text = The reason for each.
    test_only?: list of text = Those of `unused` that the tests use. `--write` moves them to `test-depends` or `test-needs`.
    untested?: list of text = Those of `unused` that tests with a `test-build` may use. `--write` tries that before it drops them.
    witnesses?: map of WITNESS = For each decided entry of `build_depends` and `needs`.
    depends?: list of text = The result's runtime dependencies.
    control?: text = The shortest Build-Depends line, with versions and build profiles.
    confirmation?: text or null = How the list was held against the reference; `rebuilt` (nothing reused), `replayed`, or `none` (it is the reference's own root).
    comparison?: text = The test that trials had to pass; `bit-for-bit`, `structural`, or `none` if there was no trial.
    unreproducible?: list of text = The files of which a part was ignored, because it varies by itself.
    checks?: list of object = Warnings about the result, each with `check` and `message`.
    hints?: list of text = Optional things that the build looked for and did not find.
    declared?: list of text = The candidates.
    stand_ins?: map of list of text = The packages of each provided component.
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
