"""What whoever installs a package has to know, where it was built on an installed folder."""

import os
from collections.abc import Iterator

from rocstack.packaging.release import Release


def folder_warnings(release: Release) -> Iterator[str]:
    name, listing = release.component.name, release.build.listing()
    for folder in release.folders:
        if not folder.depends:
            yield (
                f"{name} needs {folder.path}, but its package cannot say so; name the packages "
                "that install that folder under 'depends' in its entry in the graph"
            )
        inside = tuple(f"{place[1:]}/" for place in folder.own_places)
        files = (path for path, what in listing.items() if not what.startswith("dir"))
        if taken := [p for p in files if p.startswith(inside) and os.path.lexists(f"/{p}")]:
            yield (
                f"{name} has files that {folder.path} has too, such as /{taken[0]}; remove the "
                "package that owns them first, or choose another --prefix"
            )
