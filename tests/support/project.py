"""A project folder with small components of a test's own, in the graph `test`."""

import yaml
from support.cli import rocstack, write_files


class Project:
    def __init__(self, folder, cache):
        self.folder = folder
        self.cache = cache
        self.graph = {"schema": 1, "container": "debian-trixie", "components": {}}
        folder.mkdir(parents=True)

    def component(self, name, files=None, **keys):
        """Write or rewrite a manifest. `build_depends=` stands for the key `build-depends`."""
        write_files(self.folder / "sources" / name, files or {"README": name})
        manifest = {"schema": 1} | {key.replace("_", "-"): value for key, value in keys.items()}
        manifest.setdefault("versions", {"1.0": {"source": {"path": f"../sources/{name}"}}})
        write_files(self.folder, {f"components/{name}.yaml": yaml.safe_dump(manifest)})
        self.graph["components"][name] = "1.0"

    def provided(self, name, *packages):
        self.graph["components"][name] = {"from": "distro", "packages": list(packages)}

    def run(self, *arguments, status=0, env=None):
        write_files(self.folder, {"graphs/test.yaml": yaml.safe_dump(self.graph, sort_keys=False)})
        env = {"ROCSTACK_CACHE_DIR": self.cache} | (env or {})
        return rocstack("-C", self.folder, "--graph", "test", *arguments, status=status, env=env)

    def components(self, *arguments, status=0, env=None):
        """The `components` of a command's JSON."""
        return self.run(*arguments, "--json", status=status, env=env).json["components"]
