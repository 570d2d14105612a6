# The fields of --json; cli/json_fields.py explains the notation.
documents:
  order:
    order: list of text = Needs come first.
    waves: list of list of text = What can be built side by side.
    cycles: list of list of text = The members of each cycle.
    critical_path?: any = With `--waves`, the longest chain by recorded build times.
    needs?: map of list of text = For source packages, the edges.
    explained?: list of object = Each cycle's `members`, `edges` and `order`, the `cut` that opens it, whether that is `proven` smallest, and `ties`.
    tangles?: list of object = Groups too large for that, with `members` and `loops`.
    unbuildable?: map of list of object = The sources whose build dependencies cannot be installed. Each obstacle has `field`, `entry`, `chain`, `lacking` and `reason`.
    blocked?: map of list of text = The sources that wait for those, each with what it waits for.
  deps, rdeps:
    components: list of text = The names given.
    deps?: list of text = What they need, in build order.
    rdeps?: list of text = What needs them.
    direct: list of text = Those of them that are one edge away.
  affected:
    rebuild: list of text = In build order.
    reasons: map of text = Why each is there.
    old?: text = With `--binnmu`, the library package.
    new?: any = Its successor, if that is known.
    source?: any = The library's own source, which is not listed.
    levels?: list of list of text = The sources that can be rebuilt side by side.
    dependents?: map of object = Each source's `version`, `status` (`done`, `to-do` or `blocked`), `binaries`, `reason` and `needs_upload`.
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
