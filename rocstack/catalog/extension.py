"""A project's manifest that says `extends: shipped`, joined with the shipped one."""

from rocstack.catalog.shapes import Fields

# These merge key by key. Of any other key, the later value replaces the earlier.
_MERGED = ("cmake", "options", "env", "run-env", "extra-sources", "features")
_OF_THE_FILE = ("schema", "extends", "versions")


def extended(shipped: Fields, own: Fields) -> Fields:
    """Later wins: the shipped top, the shipped version, the project's top, the project's version.

    The project's patches follow the shipped ones, which a shipped version cannot do without.
    """
    top = own.without(*_OF_THE_FILE)
    own_versions = own.get("versions") or Fields(own.location)
    versions = Fields(own.location)
    recipes = {name: layered(shipped, each) for name, each in shipped["versions"].items()}
    has_cmake = any("steps" not in recipe for recipe in recipes.values())
    for name, version in shipped["versions"].items():
        shared = top
        if has_cmake and "cmake" in top and "steps" in recipes[name]:
            # An option at the top is for the versions that take options.
            shared = top.without("cmake")
            version = version.updated({"steps": recipes[name]["steps"]})
        mine = layered(shared, own_versions.get(name) or Fields(own.location))
        versions[name] = layered(version, mine)
        if "patches" in mine:
            versions[name]["patches"] = (*recipes[name].get("patches", ()), *mine["patches"])
        versions.locations[name] = own_versions.locations.get(name, own.locations["extends"])
    for name in own_versions:
        if name not in versions:
            versions[name] = own_versions[name]
            versions.locations[name] = own_versions.locations[name]
    manifest = layered(shipped, own).updated({"versions": versions})
    if "aliases" in own:
        manifest["aliases"] = tuple(dict.fromkeys(shipped.get("aliases", ()) + own["aliases"]))
    # A graph may leave out the version of a manifest that has only one.
    if len(shipped["versions"]) == 1:
        (manifest["default-version"],) = shipped["versions"]
    return manifest


def layered(below: Fields, above: Fields) -> Fields:
    """A copy of the recipe `below`, with the keys of `above` laid over it."""
    displaced = {"cmake": "steps", "steps": "cmake"}
    return _merged(below.without(*(displaced[key] for key in displaced if key in above)), above)


def _merged(below: Fields, above: Fields) -> Fields:
    merged = below.updated(above)
    merged.location = above.location
    merged.locations |= above.locations
    for key in _MERGED:
        if isinstance(below.get(key), Fields) and isinstance(above.get(key), Fields):
            merged[key] = _merged(below[key], above[key])
    return merged
