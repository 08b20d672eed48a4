import os
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.errors import InputError
from edgetrack.settings.changes import CHANGES, differences, hidden_values
from edgetrack.settings.keys import known_keys
from edgetrack.settings.load import Layer, Sources, origin_of, read_sources
from edgetrack.settings.schema import Settings
from edgetrack.settings.shapes import Shapes
from tests.harness import CHECKOUT

TRIANGLE = [[0, 0], [1, 0], [1, 1]]


@pytest.fixture
def read(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("EDGETRACK_")]:
        monkeypatch.delenv(name)

    def read(text="", flags=None, **variables):
        config = tmp_path / "config.toml"
        config.write_bytes(text if isinstance(text, bytes) else text.encode())
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return read_sources(config, flags)

    return read


def test_the_last_source_wins_key_by_key(read):
    sources = read(
        "[detection]\nsensitivity=10\nmin_size=0.01\nmax_size=0.5\n[web]\nport=1\nenabled=false",
        {"web": {"enabled": True}},
        EDGETRACK_DETECTION__MAX_SIZE="0.7",
        EDGETRACK_WEB__ENABLED="false",
    )
    changes = Layer(CHANGES, {"detection": {"sensitivity": 20, "max_size": 0.6}})
    settings = sources.settings(changes)
    assert (settings.detection.min_size, settings.detection.sensitivity, settings.detection.max_size) == (0.01, 20, 0.7)
    assert (settings.web.enabled, settings.web.port) == (True, 1)
    origins = [
        origin_of(("detection", key), sources.layers(changes)) for key in ("sensitivity", "max_size", "trackers")
    ]
    assert origins == [CHANGES, "the environment", "default"]


def test_a_file_saved_on_windows_reads_the_same(read):
    text = f'name = "Küche"\n[zones."front door"]\npoints = {TRIANGLE}\n'
    assert read(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()).settings() == read(text).settings()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[mqtt]\nhots='x'", "mqtt.hots is not a setting. Did you mean mqtt.host?"),
        ("[mqtt]\nuser='x'", "Did you mean mqtt.username?"),
        ("[mqqt]\nhost='x'", "Did you mean mqtt?"),
        ("[MQTT]\nhost='x'", "Did you mean mqtt?"),
        ("mqtt_host='x'", "Did you mean mqtt.host?"),
        ("sensitivity=3", "Did you mean detection.sensitivity?"),
        ("[web]\nname='x'", "Did you mean name? It goes above the first [section]"),
        (f"[zone.a]\npoints={TRIANGLE}", "Did you mean zones?"),
        (f"[zones.a]\npoints={TRIANGLE}\nancor='foot'", "Did you mean zones.a.anchor?"),
        ("[zones.'front door']\npoints=[[0,0],[1,1]]", 'zones."front door".points: a polygon needs at least 3'),
        ("[lines.a]\npoints=[[0,0],[640,480]]", "lines.a.points: [640, 480] is outside 0..1"),
        ("[mqtt]\nport=70000", "mqtt.port: should be less than or equal to 65535"),
        ("[mqtt]\nport=true", "mqtt.port"),
        ("[camera]\nrotate=45", "camera.rotate: must be 0, 90, 180 or 270"),
        ("[detection]\nsensitivity=nan", "detection.sensitivity"),
        ("name='a/b'", "name: is part of MQTT topics"),
        ("mqtt='broker'", "mqtt: must be a section"),
        ("[mqtt]\nhost='broker:1883'", "mqtt.host: give the host's name or address alone"),
        ("[mqtt]\nhost=broker", "line 2"),
        ("name='a'".encode("utf-16"), "Save it as UTF-8"),
        ("a=" + "[" * 5000, "nested far too deeply"),
        ("a." * 5000 + "a=1", "nested far too deeply"),
        ("#" * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_file_is_named_with_its_cause(read, text, expected):
    with pytest.raises(InputError, match=r"config\.toml") as raised:
        read(text).settings()
    assert expected in str(raised.value)
    assert str(raised.value).count("\n") <= 1


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("EDGETRACK_MQTT_HOST", "x", "Did you mean EDGETRACK_MQTT__HOST?"),
        ("EDGETRACK_MQTT__HOTS", "x", "Did you mean EDGETRACK_MQTT__HOST?"),
        ("EDGETRACK_MQT__HOST", "x", "Did you mean EDGETRACK_MQTT__HOST?"),
        ("EDGETRACK_SOURCE", "x", "Did you mean EDGETRACK_CAMERA__SOURCE?"),
        ("EDGETRACK_STATEDIR", "x", "Did you mean EDGETRACK_STATE_DIR?"),
        ("EDGETRACK_MQTT__PORT", "many", "EDGETRACK_MQTT__PORT: should be a valid integer"),
        ("EDGETRACK_CAMERA__SIZE", "640,480", "EDGETRACK_CAMERA__SIZE"),
        ("EDGETRACK_MQTT", "broker", "mqtt"),
    ],
)
def test_a_bad_variable_is_named(read, name, value, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        read(**{name: value}).settings()


@pytest.mark.parametrize("password", ["1234", "null", "true", "[1", '"quoted"', "p@ss#word", " spaced "])
def test_a_password_in_a_variable_stays_as_typed(read, password):
    settings = read(EDGETRACK_MQTT__USERNAME="7", EDGETRACK_MQTT__PASSWORD=password).settings()
    assert (settings.mqtt.username, settings.mqtt.password.get_secret_value()) == ("7", password)


@pytest.mark.parametrize(
    "text",
    ["pasword='31337'", "password=31337", "password='31337'", "password='31337", "host='mqtt://me:31337@broker'"],
)
def test_no_error_shows_a_password(read, text):
    with pytest.raises(InputError) as raised:
        read(f"[mqtt]\n{text}").settings()
    assert "31337" not in str(raised.value)


def test_the_variables_of_kubernetes_are_ignored(read):
    about = {"PORT": "tcp://192.0.2.1:80", "SERVICE_HOST": "192.0.2.1", "SERVICE_PORT": "80", "SERVICE_PORT_WEB": "80"}
    about |= {"PORT_80_TCP": about["PORT"], "PORT_80_TCP_ADDR": "192.0.2.1", "PORT_80_TCP_PORT": "80"}
    variables = {f"EDGETRACK_{service}{name}": value for service in ("", "MQTT_") for name, value in about.items()}
    assert read(EDGETRACK_NAME="hall", **variables).settings() == Settings(name="hall")
    with pytest.raises(InputError, match="Did you mean EDGETRACK_MQTT__PORT"):
        read(EDGETRACK_MQTT_PORT="1883")


def test_an_empty_variable_is_unset(read):
    empty = dict.fromkeys(["EDGETRACK_MQTT__HOST", "EDGETRACK_MQTT__PORT", "EDGETRACK_WEB", "EDGETRACK_TYPO"], "")
    assert read('mqtt.host = "broker"', EDGETRACK_NAME="hall", **empty).settings().mqtt.address == ("broker", 1883)


@pytest.mark.parametrize("key", ["mqtt.ca_file", "state_dir", "detector.model"])
def test_the_home_of_a_user_who_does_not_exist_is_named(read, key):
    with pytest.raises(InputError, match=f"{key}: there is no home folder for ~nobody-at-all"):
        read(f'{key} = "~nobody-at-all/file"').settings()


def test_reading_again_takes_the_new_file_and_keeps_the_rest(read):
    sources = read("camera.rotate = 90", {"web": {"enabled": True}}).over_files({"name": "demo"})
    sources.config.write_text('name = "hall"\ncamera.aspect = "16:9"')
    settings = sources.reread().reread().settings()
    assert (settings.camera.rotate, settings.camera.aspect) == (0, 16 / 9)
    assert (settings.name, settings.web.enabled) == ("demo", True)


def test_a_variable_reaches_a_zone_whatever_its_case(read):
    settings = read(f"[zones.Porch]\npoints={TRIANGLE}", EDGETRACK_ZONES__PORCH__ANCHOR="centre").settings()
    assert {name: zone.anchor for name, zone in settings.zones.items()} == {"Porch": "centre"}


def test_changes_hide_only_what_they_touch(read):
    text = f"[detection]\nsensitivity=30\n[zones.a]\npoints={TRIANGLE}\n[zones.b]\npoints={TRIANGLE}\n"
    drawn = Shapes(zones={"b": {"points": TRIANGLE}, "c": {"points": TRIANGLE}})
    changes = differences(read(text).settings(), 70, drawn)
    later = read(text + f"[zones.d]\npoints={TRIANGLE}")
    assert list(later.settings(Layer(CHANGES, changes)).zones) == ["b", "d", "c"]
    assert [sentence.split()[0] for sentence in hidden_values(later, changes)] == ["detection.sensitivity", "zones.a"]
    copied = read(f"[detection]\nsensitivity=70\n[zones.c]\npoints={TRIANGLE}")
    assert not list(hidden_values(copied, changes))


def test_the_example_changes_nothing_and_shows_the_true_defaults(read):
    example = (CHECKOUT / "config/edgetrack.toml").read_text()
    assert read(example).settings() == Settings()
    uncommented = re.sub(r"(?m)^# (\w+ = |\[)", r"\1", example)
    assert read(uncommented).settings().lines.keys() == {"gate"}
    defaults = re.sub(r"(?m)^(.*for example.*|points.*|\[\w+\.\w+\]|port = 1883.*)$", "", uncommented)
    assert len(tomllib.loads(defaults)["mqtt"]) > 5
    assert read(defaults).settings() == Settings()


@given(
    st.sampled_from(list(known_keys())),
    st.recursive(
        st.booleans() | st.integers() | st.floats() | st.text() | st.dates() | st.just("~nobody-at-all/x"),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    ),
)
def test_any_value_is_taken_or_refused_by_name(key, value):
    for part in reversed(key):
        value = {part: value}
    try:
        Sources([Layer("file", value)], []).settings()
    except InputError as error:
        assert key[0] in str(error)


def test_the_shared_password_is_ignored_by_a_sensor_without_a_user_name(tmp_path):
    (tmp_path / "mqtt-password").write_text("secret\n")
    assert not read_sources(None, password=tmp_path / "mqtt-password").settings().mqtt.password.get_secret_value()
