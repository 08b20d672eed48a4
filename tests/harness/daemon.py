"""edgetrack as a process, set up as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.harness import CHECKOUT, PATIENCE, wait_until

EDGETRACK = [sys.executable, "-m", "edgetrack"]
STAND_IN = "stand-in"  # the name of a thread that plays the hardware, whose CPU time is not ours


def environment(folder, env=None, **settings):
    """`mqtt__host="x"` becomes EDGETRACK_MQTT__HOST, and None unsets. No setting is inherited."""
    ours = ("EDGETRACK_", "PYTHONUNBUFFERED", "NOTIFY_SOCKET", "CREDENTIALS_DIRECTORY", "STATE_DIRECTORY")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    settings = {"name": "test", "state_dir": folder / "state"} | settings
    variables |= {f"EDGETRACK_{key.upper()}": str(value) for key, value in settings.items() if value is not None}
    variables |= {name: str(value) for name, value in (env or {}).items()}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), str(CHECKOUT)]))
    return variables


def run_cli(folder, *arguments, env=None, **settings):
    return subprocess.run(
        [*EDGETRACK, *map(str, arguments)],
        cwd=folder,
        env=environment(folder, env, **settings),
        capture_output=True,
        encoding="utf-8",
        timeout=5 * PATIENCE,
    )


class Usage(NamedTuple):
    cpu_seconds: float  # of the threads that are alive
    megabytes: float  # its own data, without the libraries' code, which the kernel may drop at any time
    peak_megabytes: float  # all that is resident
    threads: int
    files: int


def usage(pid):
    folder = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    threads = [path for path in folder.glob("task/*") if (path / "comm").read_text().strip() != STAND_IN]
    nanoseconds = sum(int((path / "schedstat").read_text().split()[0]) for path in threads)
    now, peak = (int(status[key].split()[0]) / 1024 for key in ("RssAnon", "VmHWM"))
    return Usage(nanoseconds / 1e9, now, peak, int(status["Threads"]), len(list((folder / "fd").iterdir())))


class Daemon:
    def __init__(self, folder, *arguments, env=None, program=EDGETRACK, **settings):
        """`arguments` default to `run`; `settings` become variables."""
        own = Path(tempfile.mkdtemp(dir=folder))
        self._out, self._log = own / "stdout", own / "stderr"
        with self._out.open("wb") as out, self._log.open("wb") as log:
            command = [*program, *map(str, arguments or ["run"])]
            variables = environment(folder, env, **settings)
            self.process = subprocess.Popen(command, cwd=folder, env=variables, stdout=out, stderr=log)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    @property
    def output(self):
        return self._out.read_text(errors="replace")

    def events(self, *kinds):
        events = map(json.loads, self.output.split("\n")[:-1])
        return [event for event in events if not kinds or event["type"] in kinds]

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log, lambda: f"{text!r} in the log:\n{self.log}")

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)

    def wait(self):
        return self.process.wait(PATIENCE)

    def stop(self):
        """SIGTERM, which must end it cleanly."""
        self.process.terminate()
        assert self.wait() == 0, self.log
        assert "Traceback" not in self.log, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()
