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
    "found": "#{id} at {x},{y} size {w}x{h}",
    "box": "#{id} at {x},{y} size {w}x{h}, by {tracker}, confidence {confidence:.2f}",
    "lost": "#{id} after {duration:.1f} s: {reason}",
    "enter": "#{id} into {zone}",
    "leave": "#{id} out of {zone} after {dwell:.1f} s",
    "cross": "#{id} over {line}, going {direction}",
    "camera": "{state}, {width}x{height}",
}


def as_sentence(event: Event) -> str:
    if event["type"] == "occupancy":
        verdict = {True: f"occupied, count {event['count']}", False: "clear", None: "unknown"}[event["occupied"]]
        detail = f"{event['zone']}: {verdict}" if event["zone"] else verdict
    else:
        detail = _SENTENCES[event["type"]].format_map(event) + ", still" * bool(event.get("still"))
    return f"{event['t']:8.1f} s  {event['type']:<10}{detail}"


class Printer:
    """A line for each event on standard output."""

    def __init__(self, readable: bool) -> None:
        self._format = as_sentence if readable else as_json
        self._thin = BoxThinner(READABLE_BOX_RATE) if readable else None

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        if self._thin:
            events = self._thin(events)
        if not events:
            return
        try:
            sys.stdout.write("\n".join(map(self._format, events)) + "\n")
            sys.stdout.flush()
        except BrokenPipeError:
            raise  # the reader has seen enough, which is no failure
        except OSError as error:
            raise EdgetrackError(f"cannot write the events: {error.strerror}") from None

    def close(self) -> None:
        """Everything has been flushed already."""
