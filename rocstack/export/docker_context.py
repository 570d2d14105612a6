"""A build context: a Dockerfile with the sources, patches and keys that it copies in."""

import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from rocstack.building.shipping import writing_to
from rocstack.distro import apt_access
from rocstack.distro.bases.adoption import ADOPT_IMAGE
from rocstack.execution.workspace import Workspace
from rocstack.export.dockerfile import BASE_FOLDER, dockerfile, source_places, stages
from rocstack.model.recipe import SOURCE_DIR, recipe_for
from rocstack.model.stack import Component, Container, Stack
from rocstack.sources.assembly import assembled_tree
from rocstack.util.errors import InputError
from rocstack.util.urls import without_secrets

_KEYS = "/.rocstack/base/keys"
# As distro/mirrors.py does: a chosen mirror comes with those of its pockets that are served.
_CHOSEN_MIRROR = r"""
add_pocket() {
    rm -f /tmp/pocket
    /usr/lib/apt/apt-helper download-file "$1/dists/$2/InRelease" /tmp/pocket > /dev/null 2>&1 &&
        rm /tmp/pocket && SOURCE=$(printf '%s\n' "$SOURCE" "deb $1 $2 $AREAS")
}
if [ -n "$MIRROR" ]; then
    SOURCE="deb $MIRROR $SUITE $AREAS"
    add_pocket "$MIRROR" "$SUITE-updates" || true
    beside=$(echo "$MIRROR" | sed -E 's,(://.*)/debian(/|$),\1/debian-security\2,')
    for url in ${SECURITY_MIRROR:-$beside $MIRROR}; do
        if add_pocket "$url" "$SUITE-security"; then break; fi
    done
fi
"""


def export_dockerfile(workspace: Workspace, stack: Stack, name: str, folder: Path | None) -> str:
    """The Dockerfile. With a `folder`, the whole context is written there."""
    if folder and os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty", hint="name a new folder with --output")
    sources, members = workspace.sources(stack.container), stages(stack, name)
    epochs = {member.name: sources.tree(member.source).epoch for member in members}
    text = dockerfile(stack, name, epochs)
    if folder:
        with writing_to(folder) as drafts:
            (drafts / "Dockerfile").write_text(text, encoding="utf-8")
            _write_base(_without_logins(workspace, stack.container), drafts / BASE_FOLDER)
            for member in members:
                _write_inputs(workspace, stack, member, drafts)
    return text


def _write_inputs(workspace: Workspace, stack: Stack, component: Component, context: Path) -> None:
    sources = workspace.sources(stack.container)
    main = assembled_tree(workspace.cache, sources, recipe_for(component, stack))
    for place, (source, inside) in source_places(component).items():
        tree = main if inside == SOURCE_DIR else sources.tree(source).path
        shutil.copytree(tree, context / place, symlinks=True)
    own = context / "components" / component.name
    for number, patch in enumerate(component.patches):
        (own / "patches").mkdir(exist_ok=True)
        shutil.copyfile(patch, own / "patches" / str(number))
    if component.wheels:
        shutil.copytree(sources.wheels(component.wheels), own / "wheels")


def _without_logins(workspace: Workspace, container: Container) -> Container:
    def public(url: str | None) -> str | None:
        if url and (bare := without_secrets(url)) != url:
            workspace.reporter.warning(
                f"the login for {bare} is left out; give it to apt in the BASE image's auth.conf.d"
            )
            return bare
        return url

    return replace(
        container,
        mirror=public(container.mirror),
        security_mirror=public(container.security_mirror),
        repositories=tuple(replace(each, url=public(each.url)) for each in container.repositories),
    )


def _write_base(container: Container, folder: Path) -> None:
    (folder / "keys").mkdir(parents=True)
    areas = " ".join(container.areas)
    security = shlex.quote(container.security_mirror or "")
    own_sources = "apt-get indextargets --no-release-info --format"
    lines = [
        f"# Makes the base of {container.name} from an image. MIRROR replaces the image's mirror.",
        f'[ -n "$MIRROR" ] || MIRROR={shlex.quote(container.mirror or "")}',
        f"SOURCE=$({own_sources} 'deb $(REPO_URI) $(RELEASE) {areas}' | sort -u)",
        f'[ -n "$SECURITY_MIRROR" ] || SECURITY_MIRROR={security}',
        f"SUITE={shlex.quote(container.suite)} AREAS={shlex.quote(areas)}",
        _CHOSEN_MIRROR.strip(),
    ]
    if container.keyring:
        key = apt_access.copy_key(container.keyring, folder / "keys")
        lines.append(f"cp {_KEYS}/{key} /etc/apt/trusted.gpg.d/")
    lines.append(ADOPT_IMAGE.strip())
    if any((extra.url or "").startswith("https:") for extra in container.repositories):
        lines.append("apt-get install --yes --no-install-recommends ca-certificates")
    if container.repositories:
        lines.append(f"MIRROR=$({own_sources} '$(REPO_URI)' 'Release: {container.suite}' | sed q)")
    for extra in container.repositories:
        key = apt_access.copy_key(extra.key, folder / "keys") if extra.key else ""
        words = ["deb", *([f"[signed-by={_KEYS}/{key}]"] if key else [])]
        url = shlex.quote(extra.url) if extra.url else '"$MIRROR"'
        line = f"{shlex.join(words)} {url} {shlex.join([extra.suite, *extra.areas])}"
        lines.append(f"echo {line} >> /etc/apt/sources.list")
    if pins := apt_access.preferences(container.repositories):
        lines.append(f"printf %s {shlex.quote(pins)} > /etc/apt/preferences.d/rocstack")
    (folder / "prepare.sh").write_text("\n".join(lines) + "\n", encoding="utf-8")
