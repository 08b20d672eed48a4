"""Events as text: JSON for programs, sentences for people."""

import json
import sys
from collections.abc import Callable, Sequence

from edgetrack.errors import EdgetrackError
from edgetrack.events import Event, State
from edgetrack.outputs.live import BoxThinner
from edgetrack.picture import Frame

READABLE_BOX_RATE = 1.0  # a second, for each object; more would scroll the story away

as_json: Callable[[object], str] = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

_SENTENCES = {
    "found": "{who} at {x},{y} size {w}x{h}",
    "identified": "{who}, score {score:.2f}",
    "box": "{who} at {x},{y} size {w}x{h}, {age:.1f} s in view",
    "lost": "{who} after {duration:.1f} s: {reason}",
    "enter": "{who} into {zone}",
    "leave": "{who} out of {zone} after {dwell:.1f} s",
    "cross": "{who} over {line}, going {direction}",
}


class Narrator:
    """Tells one run's events in sentences, with fewer boxes."""

    def __init__(self) -> None:
        self._thin = BoxThinner(READABLE_BOX_RATE)
        self._found_at: dict[int, float] = {}

    def sentences(self, events: Sequence[Event]) -> list[str]:
        return [f"{event['t']:8.1f} s  {event['type']:<9} {self._detail(event)}" for event in self._thin(events)]

    def _detail(self, event: Event) -> str:
        kind = event["type"]
        if kind == "camera":
            return "{state}, {width}x{height}".format_map(event)
        if kind == "occupancy":
            verdict = {True: f"occupied, count {event['count']}", False: "clear", None: "unknown"}[event["occupied"]]
            return f"{event['zone']}: {verdict}" if event["zone"] else verdict
        age = event["t"] - self._found_at.setdefault(event["id"], event["t"])
        if kind == "lost":
            del self._found_at[event["id"]]
        who = f"#{event['id']} {event.get('label') or ''}".rstrip()
        if event.get("detail") not in (None, event.get("label")):
            who += f" ({event['detail']})"
        sentence = _SENTENCES[kind].format(**event, who=who, age=age)
        if kind == "leave" and event["reason"] != "left":
            sentence += f": {event['reason']}"
        return sentence + "".join(f", {state}" for state in ("still", "parked") if event.get(state))


def write_out(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough, which is no failure
    except OSError as error:
        raise EdgetrackError(f"cannot write the events: {error.strerror}") from None


class Printer:
    """A line for each event on standard output."""

    def __init__(self, readable: bool) -> None:
        self._narrator = Narrator() if readable else None

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        if lines := self._narrator.sentences(events) if self._narrator else list(map(as_json, events)):
            write_out("\n".join(lines) + "\n")

    def close(self) -> None:
        """Everything has been flushed already."""
