"""The queue through which every other thread, and every signal, reaches the pipeline."""

import contextlib
import queue
from collections.abc import Callable

from edgetrack.errors import InputError

Job = Callable[[], object]
Done = Callable[[Exception | None], object]  # told once a request has had its effects, or why it was refused
Request = Callable[[Done], None]

ANSWER_SECONDS = 10.0


class Inbox:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()  # the one queue that is safe in a signal handler
        self.put = self._jobs.put

    def run_next(self, timeout: float) -> None:
        """On the main thread, which owns the pipeline."""
        try:
            job = self._jobs.get(timeout=timeout)
        except queue.Empty:
            return
        job()

    def request(self, request: Request, done: Done) -> None:
        """A request that fails does not stop the daemon."""

        def job() -> None:
            try:
                request(done)
            except Exception as error:
                done(error)

        self.put(job)

    def request_and_wait(self, request: Request) -> None:
        answers: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        self.request(request, answers.put)
        error: Exception | None = InputError("the sensor does not answer; it may be stopping")
        with contextlib.suppress(queue.Empty):
            error = answers.get(timeout=ANSWER_SECONDS)
        if error:
            raise error
