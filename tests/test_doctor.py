import re

import pytest

from tests.detector.networks import write_yolox
from tests.harness.stage import Stage


def line_on(result, start):
    return next(" ".join(line.split()) for line in result.stdout.splitlines() if re.match(rf"\s*{start}", line))


def test_a_sound_setup_passes_and_each_setting_has_its_origin(cli, stopped_broker, tmp_path):
    broker = stopped_broker.start(login=("hall", "p@ss#31337"))
    (tmp_path / "c.toml").write_text("[mqtt]\nusername='hall'\npassword='p@ss#31337'\n[detection]\nsensitivity=40")
    (tmp_path / "state").mkdir()
    stored = '{"version": 1, "changes": {"detection": {"sensitivity": 70}}, "web_link": "http://pi/?token=abc"}'
    (tmp_path / "state/test.json").write_text(stored)
    camera = Stage(("admin", "c@m#31337")).plug_in()
    camera.size = (1280, 720)
    result = cli("doctor", "--config", "c.toml", camera__source=camera.url, web__enabled=True, **broker.settings)
    camera.unplug()
    assert result.returncode == 0, result.stdout
    assert line_on(result, "mqtt.username") == 'mqtt.username = "hall" # c.toml'
    assert line_on(result, "mqtt.host").endswith("# the environment")
    assert line_on(result, "camera.rotate") == "camera.rotate = 0 # default"
    assert line_on(result, "detection.sensitivity") == "detection.sensitivity = 70.0 # a change at run time"
    assert "detection.sensitivity in c.toml is hidden" in line_on(result, "note +settings")
    assert "1280x720" in line_on(result, "ok +camera")
    assert "substream" in line_on(result, "note +camera")
    assert re.search(r"holds about \d+ frames a second", line_on(result, "ok +speed"))
    assert line_on(result, "ok +page").endswith("token=abc")
    assert "`edgetrack model`" in line_on(result, "note +model")
    assert "31337" not in result.stdout + result.stderr
    assert [path.read_text() for path in (tmp_path / "state").iterdir()] == [stored]
    assert not broker.retained()


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("absent", "refused the connection"),
        ("password", "mqtt.password"),
        ("certificate", "mqtt.ca_file"),
        ("no TLS", "mqtt.tls"),
        ("rights", "read and write edgetrack/test/#"),
        ("discovery rights", "denies homeassistant/#"),
    ],
)
def test_broker_faults_are_told_apart(cli, stopped_broker, certificates, tmp_path, fault, expected):
    (tmp_path / "acl").write_text("topic read #\n" + "topic write edgetrack/#\n" * fault.startswith("discovery"))
    if fault == "password":
        stopped_broker.start(login=("hall", "secret"))
    elif fault != "absent":
        stopped_broker.start(config=f"acl_file {tmp_path / 'acl'}" if "rights" in fault else certificates.listener)
    result = cli("doctor", camera__source="nothing.mp4", mqtt__tls=fault == "certificate", **stopped_broker.settings)
    assert result.returncode == 1
    assert expected in line_on(result, "FAIL +broker")
    assert "nothing.mp4" in line_on(result, "FAIL +camera")


def test_a_covered_camera_and_an_unusable_state_folder_fail(cli, stage, tmp_path):
    stage.is_covered = True
    (tmp_path / "state").touch()
    result = cli("doctor", camera__source=stage.url)
    assert result.returncode == 1
    assert "Uncover the lens" in line_on(result, "FAIL +camera")
    assert "state_dir" in line_on(result, "FAIL +state")


def test_a_model_is_timed_and_a_bad_one_fails(cli, tmp_path):
    write_yolox(model := tmp_path / "model.onnx")
    result = cli("doctor", camera__source="nothing.mp4", detector__model=model)
    assert re.search(r"person.*crop takes \d+\.\d ms", line_on(result, "ok +model"))
    model.write_bytes(model.read_bytes()[:100])
    assert "model.onnx" in line_on(cli("doctor", camera__source="nothing.mp4", detector__model=model), "FAIL +model")
