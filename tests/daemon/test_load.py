"""More work than the machine or the settings allow."""

import subprocess
import sys

from tests.harness import CHECKOUT
from tests.harness.daemon import usage

ON_A_SLOW_MACHINE = """if True:
    import sys, time
    from edgetrack.cli import main
    from edgetrack.pipeline import Pipeline
    step = Pipeline.step
    Pipeline.step = lambda self, frame: (print(frame.t, file=sys.stderr), time.sleep(0.5), step(self, frame))[-1]
    sys.exit(main())
"""


def test_a_slow_machine_drops_frames_and_stays_current(start_daemon, visit):
    daemon = start_daemon(program=[sys.executable, "-c", ON_A_SLOW_MACHINE], camera__source=visit, log_level="error")
    assert daemon.wait() == 0
    times = list(map(float, daemon.log.split()))
    assert times
    assert all(t >= 0.5 * number - 0.15 for number, t in enumerate(times))


def test_objects_past_the_limit_are_mentioned_once(cli):
    assert cli("demo", "--seconds", 6, detection__max_objects=1).stderr.count("keeping the largest") == 1


def test_there_are_no_thread_pools(start_daemon, broker, heard):
    daemon = start_daemon(camera__source="demo", **broker.settings)
    heard.wait_for("box")
    assert usage(daemon.process.pid).threads == len(["main", "camera", "mqtt", "journal", "flush"])


def test_a_short_soak():
    command = [sys.executable, CHECKOUT / "scripts/soak", "--frames", "0", "--faults", "2", "--daemons", "2"]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout.endswith("passed\n")
