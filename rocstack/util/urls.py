"""URLs without the passwords and tokens that they may hold."""

import re
from urllib.parse import unquote

# Parameters by which forges name a file. Any other may be a token, whatever it is called.
_PUBLIC_PARAMETER = re.compile(
    r"(?i)(a|at|h|p|sf|id|ref|ref_type|rev|sha|tag|v|version|format|path|prefix|file|filename"
    r"|name|download|inline|raw)(=.*)?"
)


def without_secrets(text: str) -> str:
    """`text` with the user, password and query taken out of every URL in it."""
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", re.sub(r"://\S*@", _host, text))


def _host(match: re.Match[str]) -> str:
    # An @ further down the path is no password, unless what precedes it is no host and port.
    return match[0] if re.match(r"://([\w.-]*|\[.*\])(:\d+)?/", match[0]) else "://"


def public_url(url: str) -> str:
    """The URL for a file that others read. It still names the same thing, and ssh's account."""
    if not (parts := re.fullmatch(r"([^?#]*?\w://)(?:([^/]*)@)?([^?#]*)\??([^#]*).*", url)):
        return url
    scheme, login, place, query = parts.groups()
    account = f"{login.partition(':')[0]}@" if login and scheme.endswith("ssh://") else ""
    kept = "&".join(filter(_PUBLIC_PARAMETER.fullmatch, re.split("[&;]", query)))
    return f"{scheme}{account}{place}{'?' * bool(kept)}{kept}"


def file_name(url: str) -> str:
    return unquote(re.split(r"[?#]", without_secrets(url))[0].rstrip("/").rpartition("/")[2])
