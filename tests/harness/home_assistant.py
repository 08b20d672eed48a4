"""The real Home Assistant. HA_PYTHON names the Python of an environment that has it."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.harness import CHECKOUT, wait_until


class HomeAssistant:
    def __init__(self, folder, port, configuration=""):
        if not (python := os.environ.get("HA_PYTHON")):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("needs HA_PYTHON, as .ci/run sets it up")
        own = Path(tempfile.mkdtemp(dir=folder))
        (own / "configuration.yaml").write_text(configuration, encoding="utf-8")
        shutil.copytree(CHECKOUT / "blueprints", own / "blueprints/automation/edgetrack")
        self._process = subprocess.Popen(
            [python, "-B", "-P", Path(__file__).with_name("home_assistant_driver.py"), str(port), own],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def report(self, **order):
        print(json.dumps(order), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def call(self, service, entity, **data):
        self.report(call=[*service.split("."), {"entity_id": entity, **data}])

    def states(self):
        return {entity: about["state"] for entity, about in self.report()["entities"].items()}

    def history(self, entity):
        return [state for changed, state in self.report()["changes"] if changed == entity]

    def notifications(self):
        """What `notify.phone` was given."""
        return self.report()["notifications"]

    def wait_for(self, expected):
        wait_until(lambda: expected.items() <= self.states().items(), lambda: f"{expected} in {self.states()}")

    def close(self):
        self._process.kill()
        self._process.communicate()
