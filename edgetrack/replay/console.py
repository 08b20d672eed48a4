"""The user's side of a replay: standard output, the progress bar and Ctrl-C."""

import signal
import sys
from typing import TYPE_CHECKING, NoReturn, Protocol

from edgetrack.cameras.source import redact
from edgetrack.outputs.text import write_out

if TYPE_CHECKING:
    from tqdm import tqdm

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_BAR = "{l_bar}{bar}| {elapsed}, {remaining} left"


class Console(Protocol):
    """What one recording's playback sees of it."""

    def write(self, text: str) -> None: ...

    def advance(self, amount: int) -> None:
        """This much more of the work is done, in the units of `Recording.weight`."""

    def should_stop(self) -> bool: ...


class Terminal:
    _bar: "tqdm[NoReturn] | None" = None

    def __init__(self, total: int) -> None:
        self._is_interrupted = False
        for number in STOP_SIGNALS:
            signal.signal(number, self._interrupt)
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread, since workers are forked
            self._bar = tqdm(total=total, bar_format=_BAR, leave=False, miniters=0, smoothing=0)

    def write(self, text: str) -> None:
        if text:
            if self._bar and sys.stdout.isatty():
                self._bar.clear()
            write_out(text)

    def report(self, error: Exception) -> None:
        if self._bar:
            self._bar.clear()
        print(f"edgetrack: {redact(str(error))}", file=sys.stderr)

    def advance(self, amount: int) -> None:
        if self._bar:
            self._bar.update(amount)

    def should_stop(self) -> bool:
        return self._is_interrupted

    def close(self) -> None:
        if self._bar:
            self._bar.close()

    def _interrupt(self, number: int, _: object) -> None:
        """Stop between frames, so that tracks and files are closed. A second signal ends it at once."""
        self._is_interrupted = True
        signal.signal(number, signal.SIG_DFL)
