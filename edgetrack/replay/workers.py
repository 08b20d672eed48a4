"""Playing recordings side by side, each in a process of its own, with their output kept in order."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from edgetrack.errors import EdgetrackError
from edgetrack.replay.console import STOP_SIGNALS, Console
from edgetrack.replay.playback import Outcome
from edgetrack.replay.recordings import Recording

Play = Callable[[Recording, Console], Outcome]

STOP_CHECK_S = 0.2


def play_in_parallel(
    play: Play, recordings: Sequence[Recording], console: Console, jobs: int
) -> Generator[Outcome, None, None]:
    """The first unfinished recording writes as it goes, and the others' text waits in memory for its turn."""
    waiting, started = deque(recordings), deque[_Worker]()
    try:
        while waiting or started:
            running = [worker for worker in started if worker.outcome is None]
            if console.should_stop():
                waiting.clear()
                for worker in running:
                    worker.stop()
            while waiting and len(running) < jobs:
                running.append(_Worker(play, waiting.popleft()))
                started.append(running[-1])
            ready = wait([worker.connection for worker in running], STOP_CHECK_S)
            for worker in running:
                if worker.connection in ready:
                    worker.receive(console)
            while started:
                console.write(started[0].take_text())
                if (outcome := started[0].outcome) is None:
                    break
                started.popleft()
                yield outcome
    finally:
        for worker in started:
            worker.kill()


class _Worker:
    """Forked, so that it starts at once with the libraries and the model loaded. A crash costs only its recording."""

    def __init__(self, play: Play, recording: Recording) -> None:
        self.outcome: Outcome | None = None
        self._recording, self._was_stopped = recording, False
        self._text: list[str] = []
        self.connection, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(target=self._work, args=(play, theirs))
        self._process.start()
        theirs.close()

    def receive(self, console: Console) -> None:
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            self._process.join()
            cause = f"its process ended with status {self._process.exitcode}"
            message = Outcome(error=EdgetrackError(f"{self._recording.path} was not finished: {cause}"))
        if isinstance(message, str):
            self._text.append(message)
        elif isinstance(message, Outcome):
            self.outcome = message
            self.kill()
        else:
            console.advance(message)

    def take_text(self) -> str:
        text, self._text = "".join(self._text), []
        return text

    def stop(self) -> None:
        if not self._was_stopped:
            self._was_stopped = True
            with suppress(OSError):
                self.connection.send(None)

    def kill(self) -> None:
        if not self.connection.closed:
            self.connection.close()
            self._process.kill()
            self._process.join()
            self._process.close()

    def _work(self, play: Play, connection: Connection) -> None:
        self.connection.close()  # or the parent's death would go unnoticed
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)  # the parent says when to stop
        with suppress(ConnectionError):
            connection.send(play(self._recording, _RemoteConsole(connection)))


class _RemoteConsole:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def write(self, text: str) -> None:
        if text:
            self._connection.send(text)

    def advance(self, amount: int) -> None:
        self._connection.send(amount)

    def should_stop(self) -> bool:
        return self._connection.poll()
