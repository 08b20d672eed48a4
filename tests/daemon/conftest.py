import pytest

from tests.harness.home_assistant import HomeAssistant

SHAPES = """
[zones."Küche / diner"]
points = [[0.45, 0], [0.8, 0], [0.8, 1], [0.45, 1]]
[lines.gate]
points = [[0.22, 0], [0.22, 1]]
"""


@pytest.fixture
def config(tmp_path):
    """A zone in the middle of the stage, and a line on the way to it."""
    path = tmp_path / "config.toml"
    path.write_text(SHAPES, encoding="utf-8")
    return path


@pytest.fixture
def start_sensor(start_daemon, stage, stopped_broker, config):
    """Starts a daemon that watches the stage and publishes to the broker."""

    def start(**settings):
        settings = {"camera__source": stage.url} | stopped_broker.settings | settings
        return start_daemon("run", "--config", config, **settings)

    return start


@pytest.fixture
def journal(tmp_path):
    """The path of the daemon's journal."""
    (tmp_path / "state").mkdir(exist_ok=True)
    return tmp_path / "state/test.db"


@pytest.fixture
def heard(broker):
    return broker.subscribe()


@pytest.fixture
def sensor(start_sensor, heard):
    """A running daemon that has seen the empty room."""
    daemon = start_sensor()
    heard.wait_for("status", "online")
    heard.wait_for("available", "online")
    return daemon


@pytest.fixture
def start_home_assistant(tmp_path, broker):
    started = []

    def start(configuration=""):
        started.append(HomeAssistant(tmp_path, broker.open_port, configuration))
        return started[-1]

    yield start
    for instance in started:
        instance.close()
