"""The files that each release wrote, from tests/released/fixtures."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "released/fixtures"
# Each release's commit, and the version of its method.
RELEASES = {"1962a80": 1, "55bc5bd": 2}
# Where a fixture seems to have been written.
NOWHERE = "/released"


def questions(top, method):
    """The commands that a release has answered, in order."""
    audit = {"audit": ["audit", top / "debian/demo_1.0.dsc", "--container", "debian-trixie"]}
    return (audit if method > 1 else {}) | {
        "derive": ["derive"],
        "verify": ["verify"],
        "build": ["build"],
        "package": ["package", "demo", "--format", "deb", "--output", top / "output"],
        "why": ["why", "demo", "xxd"],
        "status": ["status"],
        "list": ["list"],
        "show": ["show", "demo"],
        "report": ["report", "-o", top / "output/report.html"],
        "prefix install": ["prefix", "install", "demo"],
    }


def unpack_release(commit, top, cache):
    """Fill `top` and `cache` as if the release had run there."""
    with tarfile.open(FIXTURES / f"{commit}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "fully_trusted_filter", None)
        archive.extractall(top)
    places = {f"{NOWHERE}/cache": str(cache), NOWHERE: str(top)}
    relocate(top, places, Path(NOWHERE), top)
    for area in (top / "cache").iterdir():
        shutil.move(area, cache)


def relocate(folder, places, old_top, new_top):
    """Rewrite the paths in the records under `folder`, with the seals and names made of them."""
    for path in [path for path in folder.rglob("*.json") if path.is_file()]:
        text = original = path.read_text()
        for old, new in places.items():
            text = text.replace(f'"{old}/', f'"{new}/')
        if text != original:
            record = json.loads(text)
            if "seal" in record:
                record["seal"] = _key({k: record[k] for k in record.keys() - {"format", "seal"}})
            path.write_text(json.dumps(record, indent=1))
    if (latest := folder / "cache/latest" / _latest_name(old_top)).exists():
        latest.rename(latest.with_name(_latest_name(new_top)))
    for failed in list(folder.glob("cache/failed/broken-*")):
        graph = f"{new_top}/project/graphs/broken.yaml"
        failed.rename(failed.with_name(f"broken-{_key([graph, 'debian-trixie'])}"))


def _latest_name(top):
    files = [f"{top}/project/graphs/test.yaml", f"{top}/project/components/demo.yaml"]
    return _key([files, "test", "debian-trixie", "demo"]) + ".json"


def _key(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]
