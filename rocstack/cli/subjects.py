"""The commands by subject, as `--help` and the reference list them."""

SUBJECTS = {
    "Start here": ("doctor", "list", "build", "derive", "audit"),
    "Check lists and read the evidence": ("verify", "why", "report", "status"),
    "Order builds": ("order", "deps", "rdeps", "affected", "graph", "diff"),
    "Write and mend recipes": ("new", "bump", "show", "check", "shell", "patch", "schema"),
    "Package and install": ("package", "rebuild", "prefix", "export", "inspect"),
    "Pin, cache and automate": ("lock", "fetch", "update", "cache", "ci", "completion"),
}
