import functools
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.harness import CHECKOUT
from tests.harness.broker import MOSQUITTO, Broker
from tests.harness.certificates import Certificates
from tests.harness.daemon import Daemon, run_cli
from tests.harness.stage import Stage, write_visit

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_stored_model(tmp_path_factory):
    """A model that the developer has installed must change no test."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def shared():
    """The folder of footage and stand-ins beside the checkout."""
    folder = CHECKOUT.parent / "shared"
    if not (folder / "footage").is_dir():
        pytest.skip("needs ../shared, which is not part of the repository")
    return folder


@pytest.fixture
def stopped_broker(tmp_path):
    """A real mosquitto with free loopback ports, for the test to `start`."""
    if not MOSQUITTO:
        pytest.skip("needs mosquitto: apt install mosquitto")
    broker = Broker(tmp_path / "broker")
    yield broker
    broker.close()


@pytest.fixture
def broker(stopped_broker):
    return stopped_broker.start()


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def cli(tmp_path):
    """`cli("replay", video, mqtt__host=...)` runs edgetrack to its end, in a folder of its own."""
    return functools.partial(run_cli, tmp_path)


@pytest.fixture
def start_daemon(tmp_path):
    """`start_daemon(camera__source="demo", **broker.settings)` starts `edgetrack run`, named "test"."""
    started = []

    def start(*arguments, **settings):
        started.append(Daemon(tmp_path, *arguments, **settings))
        return started[-1]

    yield start
    for daemon in started:
        daemon.kill()


@pytest.fixture
def stage():
    """A network camera, and a visitor who walks where the test says."""
    camera = Stage().plug_in()
    yield camera
    camera.unplug()


@pytest.fixture(scope="session")
def visit(tmp_path_factory):
    """A short clip in which one person crosses an empty room."""
    return write_visit(tmp_path_factory.mktemp("clips") / "visit.y4m")
