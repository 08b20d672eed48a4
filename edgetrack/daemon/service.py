"""Run the daemon: its signals, its main loop and its end."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import closing

from edgetrack.daemon.inbox import Inbox
from edgetrack.daemon.parts import Parts
from edgetrack.log import start_logging
from edgetrack.settings.load import Sources

CHECK_INTERVAL = 3.0  # seconds between looks at the camera's thread, and updates of the status line
LONGEST_STOP = 8  # seconds after a signal; then SIGALRM ends it, and the next run closes what is open


class _Ending:
    """Whatever ends the run. Signal handlers and threads only leave word here."""

    def __init__(self, inbox: Inbox) -> None:
        self.is_due = self.is_signalled = False
        self.failure: BaseException | None = None
        self._inbox = inbox

    def begin(self, failure: BaseException | None = None) -> None:
        self.is_due, self.failure = True, self.failure or failure
        self._inbox.put(lambda: None)

    def hurry(self) -> None:
        if not self.is_signalled:
            self.is_signalled = True
            signal.alarm(LONGEST_STOP)
        self.begin()


def run(sources: Sources, *, readable: bool, always_print: bool = False, seconds: float | None = None) -> None:
    """Returns after a signal, after `seconds`, or at the end of a recording."""
    inbox = Inbox()
    ending, had_terminal = _Ending(inbox), sys.stderr.isatty()

    def hang_up() -> None:
        if had_terminal and not sys.stderr.isatty():  # its window was closed, which is no request to reload
            ending.hurry()
        else:
            inbox.put(lambda: parts.reload_on_signal())

    signal.signal(signal.SIGTERM, lambda *_: ending.hurry())
    signal.signal(signal.SIGINT, lambda *_: ending.hurry())
    signal.signal(signal.SIGHUP, lambda *_: hang_up())
    threading.excepthook = lambda crash: ending.begin(crash.exc_value)  # half a daemon is worse than a restart
    start_logging(sources.settings().log_level)
    with closing(Parts(sources, inbox, readable=readable, always_print=always_print)) as parts:
        gc.collect()
        gc.freeze()  # what start-up made stays for good, so the collector need not walk it again
        parts.capture.start(seconds, on_end=ending.begin)
        check_at = 0.0
        while not ending.is_due:
            if (now := time.monotonic()) >= check_at:
                check_at = now + CHECK_INTERVAL
                parts.check()
            inbox.run_next(check_at - now)
    while parts.printer and parts.printer.thread.is_alive() and not ending.is_signalled:
        parts.printer.thread.join(CHECK_INTERVAL / 10)  # a slow reader still gets the whole of a recording
    if ending.failure:
        raise ending.failure
    if parts.is_stuck:
        os._exit(0)  # Python's own shutdown could hang or crash on a thread that is stuck in a driver or a pipe
    signal.alarm(0)
