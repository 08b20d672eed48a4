from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.cameras.source import escaped, kind_of, public_name, redact
from edgetrack.errors import InputError


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("picamera", "picamera"),
        ("picamera:1", "picamera"),
        ("/dev/video2", "usb"),
        ("/dev/v4l/by-id/usb-cam-video-index0", "usb"),
        ("RTSP://camera/stream", "stream"),
        ("https://camera/video.mjpg", "stream"),
        ("demo", "demo"),
        ("demo.mp4", "file"),
        ("12:30.mp4", "file"),
    ],
)
def test_kinds(source, kind):
    assert kind_of(source) == kind


@pytest.mark.parametrize(
    "source",
    [
        "rstp://me:hunter2@camera/1",
        "rtsp:/me:hunter2@camera/1",
        "me:hunter2@camera:554/1",
        "me:hunter2@camera",
        "the boss:a/hunter2@camera",
        "192.0.2.1/hunter2",
        "camera:554/hunter2",
        "camera/video?pw=hunter2",
        "'rtsp://camera/hunter2'",
    ],
)
def test_a_mistyped_url_is_named_without_its_password(source):
    with pytest.raises(InputError, match="rtsp://") as error:
        kind_of(source)
    assert "hunter2" not in str(error.value) + public_name(source)


def test_a_file_that_only_looks_like_a_url_is_a_file(tmp_path):
    (path := tmp_path / "12:30@door.mp4").touch()
    assert (kind_of(str(path)), public_name(str(path))) == ("file", str(path))


@given(st.text("aZ@#?:&+=$!ü ", min_size=1) | st.text("aZ/#?:", min_size=1), st.sampled_from(["", "/live", "/a?b=c@d"]))
def test_any_password_reaches_the_camera_and_no_log(password, path):
    url = f"rtsp://admin:{password}@camera:554{path}"
    parts = urlsplit(escaped(url))
    assert (parts.username, unquote(parts.password), parts.netloc[-11:]) == ("admin", password, "@camera:554")
    assert escaped(escaped(url)) == escaped(url)
    assert redact(url) in ("rtsp://camera:554", "rtsp://***")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://camera/video.cgi?user=admin&pw=hunter2&rate=5", "http://camera"),
        ("rtsp://camera:554/user=admin_password=hunter2_channel=1", "rtsp://camera:554"),
        ("rtsps://192.0.2.1:7441/hunter2?enableSrtp", "rtsps://192.0.2.1:7441"),
        ("rtsp://me@example.org:hunter2@camera/1", "rtsp://camera"),
        ("rtsp://the boss:hunter2 & co@[2001:db8::1]:554/1", "rtsp://[2001:db8::1]:554"),
        ("http://camera/video?pw=a@hunter2", "http://***"),
        ("rtsp://me:a@hunter2/b@camera/1", "rtsp://***"),
        ("me:hunter2@camera", "***"),
    ],
)
def test_only_scheme_host_and_port_are_shown(url, shown):
    assert public_name(url) == redact(shown) == shown
    assert redact(f"cannot open {url}: it is off") == f"cannot open {shown}: it is off"


def test_other_text_is_left_alone():
    text = "edgetrack@porch: at 12:30 it does not start with rtsp://, http:// or https://"
    assert redact(text) == text
    assert escaped("rtsp://camera:554/main@1") == "rtsp://camera:554/main@1"
