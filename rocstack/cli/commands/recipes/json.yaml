# The fields of --json; cli/json_fields.py explains the notation.
documents:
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
    packages?: list of text = The packages of a provided component.
  check:
    problems: list of object = Each with `file`, `line`, `kind` and `message`.
  patch:
    files: list of text = The files that were edited.
    left_out: any = What a patch cannot hold.
    patch?: text = The patch that was written.
    manifest?: text = The manifest that now lists it.
    replaces?: text or null = The patch that it takes the place of.
    diff?: text = The patch's text, where there is no manifest.
