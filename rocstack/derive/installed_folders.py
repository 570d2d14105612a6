"""What a derivation can say of the components that an installed folder stands in for."""

from dataclasses import replace

from rocstack.model.derivation import Derivation, headline
from rocstack.model.folder import is_folder_package
from rocstack.model.relations import format_relations, parse_relations
from rocstack.model.stack import Stack


def with_whole_folders(stack: Stack, derivation: Derivation) -> Derivation:
    """A trial takes a folder away whole, so it tells nothing of one component among several.

    The witness is then the folder's, and its components stay as undecided.
    """
    if not stack.folders():
        return derivation
    needs, witnesses = set(derivation.needs), dict(derivation.witnesses)
    because = dict(derivation.undecided_because)
    for folder in stack.folders():
        listed = sorted({*derivation.declared, *needs} & stack.nodes.keys())
        members = [name for name in listed if stack.folders([name]) == [folder]]
        if len(members) < 2 or not (kept := sorted(needs.intersection(members))):
            continue
        if witness := witnesses.pop(kept[0], None):
            witnesses[str(folder.path)] = witness
            reason = (
                f"{folder.path} is needed, and holds {', '.join(members)} as one. "
                f"Without it: {headline(witness)}"
            )
        else:
            reason = because[kept[0]]
        needs.update(members)
        because |= dict.fromkeys(members, reason)
    relations = parse_relations(derivation.control)
    return replace(
        derivation,
        needs=sorted(needs),
        implied=[name for name in derivation.implied if name not in needs],
        unused=[name for name in derivation.unused if name not in needs],
        witnesses=dict(sorted(witnesses.items())),
        control=format_relations(r for r in relations if not is_folder_package(r.name)),
        implied_files={n: f for n, f in derivation.implied_files.items() if n not in needs},
        undecided=sorted(because),
        undecided_because=dict(sorted(because.items())),
    )
