"""Settings files: defaults for the options that commands share."""

import os
from pathlib import Path

from rocstack.catalog import schema
from rocstack.catalog.document import text_of
from rocstack.catalog.files import parsed, valid
from rocstack.util.errors import InputError

PROJECT_FILE = "rocstack.yaml"
# These send something elsewhere or empty the cache, which a cloned project must not decide.
_PERSONAL = (
    "shared-cache",
    "push",
    "scheduler",
    "cache-dir",
    "cache-limit",
    "prefixes-dir",
    "mirror",
)
_VARIABLES = {
    "cache-dir": "ROCSTACK_CACHE_DIR",
    "cache-limit": "ROCSTACK_CACHE_LIMIT",
    "prefixes-dir": "ROCSTACK_PREFIXES_DIR",
    "mirror": "ROCSTACK_MIRROR",
}

Defaults = dict[str, str | bool]


def users_file() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Path(folder, "rocstack", "settings.yaml")


def load_settings(project: Path) -> Defaults:
    """The user's settings, with the project's laid over them."""
    return _read(users_file(), is_personal=True) | _read(project / PROJECT_FILE, is_personal=False)


def export_to_environment(settings: Defaults) -> None:
    """Hand on the settings that have a variable and no option. A variable that is set wins."""
    for key, variable in _VARIABLES.items():
        if key in settings and not os.environ.get(variable):
            os.environ[variable] = str(settings[key])


def _read(path: Path, *, is_personal: bool) -> Defaults:
    if not os.path.exists(path):
        return {}
    fields = valid(*parsed(schema.SETTINGS, text_of(path), path))
    settings: Defaults = {}
    for key, value in fields.items():
        if key in _PERSONAL and not is_personal:
            raise InputError(
                f"a project cannot set '{key}'",
                hint=f"move the line to {users_file()}",
                location=fields.locations[key],
            )
        if key.endswith("-dir") or (key == "shared-cache" and "://" not in value):
            value = str(path.parent / os.path.expanduser(value))
        if key != "schema":
            settings[key] = ",".join(value) if isinstance(value, tuple) else value
    return settings
