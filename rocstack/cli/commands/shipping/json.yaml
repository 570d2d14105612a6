# The fields of --json; cli/json_fields.py explains the notation.
documents:
  package:
    packages: list of text = The packages' paths.
    records: list of text = The build records and SBOMs.
    index: list of text = The repository's index files.
    signatures: list of text = With `--sign`, the public key and the signatures that are files.
    failures: map of ERROR = With `--keep-going`, the components that failed. An SDK that fails its check is here under `sdk` or `oci`.
    skipped: list of text = The named components that need one that failed.
    warnings: list of WARNING = What makes a build suspect.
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
