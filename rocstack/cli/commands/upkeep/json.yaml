# The fields of --json; cli/json_fields.py explains the notation.
documents:
  doctor:
    ready: boolean = Whether all that is required is there.
    checks: list of object = Each with `name`, `ok`, `required`, `detail` and `remedy`.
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
    limit: number or null = The size that builds keep it under.
    areas: map of object = The same for each kind of entry.
    linked: any = Areas that are links to elsewhere, and are left alone.
  cache verify:
    verified: number = Entries read.
    damaged: list of object = Each with `area`, `key` and `reason`.
    dropped: boolean = Whether they were removed.
  cache prune:
    removed: list of text = Entries that went.
    trimmed: list of text = Entries of which a part went.
    spared: list of text = Entries that stayed, since they hold edits that have no patch yet.
    bytes: number = The space freed.
    dry_run: boolean = True if nothing really went.

