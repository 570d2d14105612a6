"""A rebuild's own version: a binNMU, or the source's with a suffix."""

import os
import re
import shlex
from dataclasses import dataclass

from rocstack.debian.dsc import Dsc
from rocstack.util.errors import InputError

# The entry is dated just after the last one, so that a second run asks for the same build.
_ENTRY = """\
last() {{ dpkg-parsechangelog --show-field "$1"; }}
signer={signer}
date=$(date -uR -d @$(($(last Timestamp) + {seconds})))
printf '%s %s; urgency=medium%s\\n\\n  * %s\\n\\n -- %s  %s\\n\\n' {head} "$(last Distribution)" \\
    {options} {text} "${{signer:-$(last Maintainer)}}" "$date" |
    cat - debian/changelog > ../changelog
mv ../changelog debian/changelog"""


@dataclass(frozen=True)
class NewVersion:
    """With neither a `binnmu` number nor a `suffix`, the version stays."""

    binnmu: int = 0
    suffix: str = ""

    def __post_init__(self) -> None:
        if self.binnmu and self.suffix:
            raise InputError("give --binnmu or --suffix, not both", kind="usage")
        if not re.fullmatch(r"[A-Za-z0-9.+~]*", self.suffix):
            hint = "use letters, digits and . + ~, as in +local1 or ~bpo13+1"
            raise InputError(f"--suffix cannot be {self.suffix!r}", kind="usage", hint=hint)

    def of(self, dsc: Dsc) -> str:
        return dsc.version + (f"+b{self.binnmu}" if self.binnmu else self.suffix)

    def changelog_command(self, dsc: Dsc) -> str:
        """To be run in the tree. It signs as dch does, or else as the last entry is signed."""
        if self.of(dsc) == dsc.version:
            return ""
        name, address = (os.environ.get(each, "").strip() for each in ("DEBFULLNAME", "DEBEMAIL"))
        signer = address if "<" in address else f"{name} <{address}>" if name and address else ""
        what = "Binary-only non-maintainer upload" if self.binnmu else "Rebuild"
        words = {
            "signer": " ".join(signer.split()),
            "head": f"{dsc.name} ({self.of(dsc)})",
            "options": ", binary-only=yes" if self.binnmu else "",
            "text": f"{what}; no source changes.",
        }
        quoted = {key: shlex.quote(text) for key, text in words.items()}
        return _ENTRY.format(seconds=self.binnmu or 1, **quoted)
