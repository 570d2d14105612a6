"""Bytes of no known format against their controls, edit by edit."""

from collections import defaultdict
from collections.abc import Sequence

from rocstack.compare.alignment import Edit, is_resized
from rocstack.compare.findings import Objection, doubt, quote, strongest
from rocstack.compare.tokens import judge_line

# More varying fields than this are no stamps: something is laid out anew in each build.
_MOST_FIELDS = 64
_WORD = 4
_OPAQUE = doubt("it varies from build to build in a way that could hide a change")
_MOVED = doubt("a stamp in it has another length, and not all that differs follows from that")


class _Variation:
    """The reference's bytes that some control changes."""

    def __init__(self, controls: Sequence[Sequence[Edit]]) -> None:
        self.strings: dict[int, list[Edit]] = defaultdict(list)
        self.varying: set[int] = set()
        self.unclear: list[range] = []
        self.lost_from: int | None = None
        for edits in controls:
            self._learn(edits)

    def _learn(self, edits: Sequence[Edit]) -> None:
        fields = [edit for edit in edits if edit.kind in ("field", "opaque", "tail")]
        if fields and (fields[-1].kind == "tail" or len(fields) > _MOST_FIELDS):
            start = fields[0].start
            self.lost_from = start if self.lost_from is None else min(start, self.lost_from)
        for edit in edits:
            if edit.kind == "string":
                self.strings[edit.start].append(edit)
            elif edit.kind == "opaque":
                self.unclear.append(range(edit.start - _WORD, edit.end + _WORD))
            elif edit.kind in ("clock", "field"):
                self.varying.update(range(edit.start, edit.end))
            if edit.kind == "field":
                # The rest of the number may have agreed by chance, or may be something else.
                end = max(edit.start + _WORD, edit.end + -edit.end % _WORD)
                whole = edit.end - edit.start >= _WORD and not (edit.end - edit.start) % _WORD
                if not whole:
                    self.unclear.append(range(edit.start - edit.start % _WORD, end))

    def judge(self, edit: Edit) -> Objection | None:
        if edit.kind == "padding":
            return None
        if self.lost_from is not None and edit.end >= self.lost_from:
            return _OPAQUE
        if edit.kind == "string" and (seen := self.strings.get(edit.start)):
            return judge_line([edit.old, *(each.new for each in seen)], edit.new)
        changed = Objection(f"differs at byte {edit.start}")
        if edit.kind == "string":
            changed = Objection(f"{quote(edit.old)} becomes {quote(edit.new)}")
        if edit.kind == "tail" or len(edit.old) != len(edit.new):
            changed = changed if edit.kind == "string" else Objection("has another size")
            return _OPAQUE if self._is_unclear(edit.start, edit.start) else changed
        if edit.kind == "opaque":
            return _OPAQUE if self._is_unclear(edit.start, edit.end - 1) else changed
        beyond = [at for at in edit.offsets() if at not in self.varying]
        if not beyond:
            return None
        return _OPAQUE if all(self._is_unclear(at, at) for at in beyond) else changed

    def _is_unclear(self, first: int, last: int) -> bool:
        return all(any(at in span for span in self.unclear) for at in (first, last))


def judge_edits(
    trial: Sequence[Edit], controls: Sequence[Sequence[Edit]], *, moved: bool = False
) -> Objection | None:
    """`moved` says that a stamp elsewhere in the file has another length in the trial."""
    variation = _Variation(controls)
    found = [(edit, variation.judge(edit)) for edit in trial]
    moved = moved or any(not objection and is_resized(edit) for edit, objection in found)
    # A number may be the stamp's length or an offset past it. A word is neither.
    return strongest(
        [
            _MOVED if moved and objection and edit.kind != "string" else objection
            for edit, objection in found
        ]
    )
