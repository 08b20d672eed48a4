"""Totals follow their line when it is renamed, or deleted and brought back."""

from collections.abc import Callable, Mapping
from typing import Any

from edgetrack.journal.stored import KnownLine, Stored
from edgetrack.settings.shapes import MAX_SHAPES, Line, slug

MAX_FORMER_NAMES = 20


def follow_lines(stored: Stored, lines: Mapping[str, Line]) -> dict[str, Any]:
    """The fields `totals` and `lines` of `stored`, once `lines` are the ones in force."""
    totals = dict(stored.totals)
    known = {name: stored.lines.get(name, KnownLine()) for name in totals}
    signs_of_one_line: tuple[Callable[[str, str], bool], ...] = (
        lambda old, new: slug(old) == slug(new),
        lambda old, new: known[old].points == lines[new].points,
        lambda old, new: slug(new) in known[old].former_names,
    )
    for is_same in signs_of_one_line:
        for new in [name for name in lines if name not in totals]:
            if old := next((old for old in reversed(totals) if old not in lines and is_same(old, new)), None):
                totals[new] = totals.pop(old)
                known[new] = KnownLine((), (slug(old), *known[old].former_names)[:MAX_FORMER_NAMES])
    for name, line in lines.items():
        known[name] = known.get(name, KnownLine())._replace(points=line.points)
    gone = [name for name, counts in totals.items() if name not in lines and any(counts)][-MAX_SHAPES:]
    names = [*gone, *lines]
    return {
        "totals": {name: totals.get(name, (0, 0, 0)) for name in names},
        "lines": {name: known[name] for name in names},
    }
