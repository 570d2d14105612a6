"""The `rebuild` command's report."""

from dataclasses import asdict
from pathlib import Path

from rocstack.cli.options.settings import show_failures
from rocstack.cli.terminal import output
from rocstack.debian.rebuild.chain import Outcome, Stage
from rocstack.debian.rebuild.repository import log_name
from rocstack.debian.rebuild.reverse import ReverseResult
from rocstack.debian.rebuild.run import RebuildRequest, RebuildResult

_PACKAGES = (".deb", ".udeb", ".ddeb")
_SHOWN = 10


def show_rebuild(result: RebuildResult) -> int:
    """Print it, and return the exit status."""
    outcomes, reverse, request = result.outcomes, result.reverse, result.request
    folder = request.output
    packages = [path for each in outcomes.values() for path in _files(each, folder, _PACKAGES)]
    document = {
        "components": {name: _to_json(name, result) for name in outcomes},
        "packages": packages,
        "index": result.index,
    }
    if reverse:
        document["regressions"] = reverse.regressions
        document["broken_before"] = reverse.broken_before
        document["untested"] = reverse.untested
    output.document(document)
    if outcomes:
        rows = [(name, each.status, _remark(each, request)) for name, each in outcomes.items()]
        output.table(("source", "status", ""), rows)
    _show_checks(result)
    if packages:
        output.say(f"{len(packages)} package{'s' * (len(packages) != 1)} in {folder}. For apt:")
        output.say(f"  deb [trusted=yes] {folder.as_uri()} ./")
    if reverse:
        output.say(_summary(reverse))
    untested = reverse.untested if reverse else []
    failed = [(name, each.failure) for name, each in outcomes.items() if each.status == "failed"]
    unknown = show_failures((name, outcomes[name].failure) for name in untested)
    has_errors = any(tag.startswith("E:") for tags in result.lintian.values() for tag in tags)
    return show_failures(failed) or int(has_errors) or unknown


def _files(outcome: Outcome, folder: Path, ends: str | tuple[str, ...]) -> list[Path]:
    files = outcome.upload.files if outcome.upload else ()
    return [folder / file.name for file in files if file.name.endswith(ends)]


def _show_checks(result: RebuildResult) -> None:
    for name, tags in result.lintian.items():
        output.say(
            "\n  ".join([f"lintian on {name}:{'' if tags else ' no error or warning'}", *tags])
        )
    for name, differences in result.differences.items():
        output.say(f"{name} against the archive:{'' if differences else ' no difference'}")
        for aspect, each in differences.items():
            for sign, facts in (("-", each.removed), ("+", each.added)):
                more = [f"and {len(facts) - _SHOWN} more; see --json"] if facts[_SHOWN:] else []
                for fact in [*facts[:_SHOWN], *more]:
                    output.say(f"  {sign} {aspect.replace('_', ' ')}: {fact}")


def _to_json(name: str, result: RebuildResult) -> dict[str, object]:
    outcome, folder = result.outcomes[name], result.request.output
    upload, failure, stage = outcome.upload, outcome.failure, outcome.stage
    document: dict[str, object] = {
        "status": outcome.status,
        "log": upload.log if upload else failure and failure.log,
        "failure": failure and failure.to_json(),
        "artifacts": _files(outcome, folder, _PACKAGES),
    }
    if upload:
        document |= {"version": upload.version, "against": upload.against}
        log = folder / log_name(upload)
        document |= {"build_log": log, "changes": log.with_suffix(".changes")}
        ends = {"buildinfo": ".buildinfo", "dsc": ".dsc", "source_changes": "_source.changes"}
        document |= {
            key: next(iter(_files(outcome, folder, end)), None) for key, end in ends.items()
        }
    if name in result.lintian:
        document["lintian"] = result.lintian[name]
    if name in result.differences:
        document["differences"] = {k: asdict(each) for k, each in result.differences[name].items()}
    if stage:
        document["first_stage"] = {
            "profiles": sorted(stage.mode.profiles),
            "arch_only": stage.mode.arch_only,
            "older": stage.older,
        }
    return document | ({"reason": outcome.reason} if outcome.reason else {})


def _remark(outcome: Outcome, request: RebuildRequest) -> str:
    remarks = [outcome.reason or (outcome.failure.kind if outcome.failure else "")]
    if upload := outcome.upload:
        names = [*upload.against[:4], *(["..."] if upload.against[4:] else [])]
        remarks = [upload.version + (f", against {', '.join(names)}" if names else "")]
    if outcome.stage:
        remarks.append(f"first built {_stage_text(outcome.stage, request)}")
    return "; ".join(remarks)


def _stage_text(stage: Stage, request: RebuildRequest) -> str:
    ways = []
    if added := sorted(stage.mode.profiles.difference(request.profiles)):
        ways.append(f"with the profile {', '.join(added)}")
    if stage.mode.arch_only and not request.arch_only:
        ways.append("without its Architecture: all packages")
    if stage.older:
        ways.append(f"with older binaries of {', '.join(stage.older)}")
    return " and ".join(ways)


def _summary(reverse: ReverseResult) -> str:
    if not reverse.outcomes:
        return "Nothing build-depends on the new packages."
    built = sum(bool(outcome.upload) for outcome in reverse.outcomes.values())
    counts = f"{built} of {len(reverse.outcomes)} reverse build dependencies build."
    if reverse.regressions:
        return f"{counts} Broken by the new packages: {', '.join(reverse.regressions)}"
    if reverse.untested:
        return f"{counts} {len(reverse.untested)} could not be tried."
    return f"{counts} The new packages break none."
