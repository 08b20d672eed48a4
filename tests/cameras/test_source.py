from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.cameras.source import escaped, kind_of, redact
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
    "source", ["rstp://me:hunter2@camera/1", "rtsp:/me:hunter2@camera/1", "me:hunter2@camera:554/1"]
)
def test_a_mistyped_url_is_named_without_its_password(source):
    with pytest.raises(InputError, match="rtsp://") as error:
        kind_of(source)
    assert "hunter2" not in str(error.value)


@given(st.text("aZ@#?:&+=$!ü ", min_size=1) | st.text("aZ/#?:", min_size=1), st.sampled_from(["", "/live", "/a?b=c@d"]))
def test_any_password_reaches_the_camera_and_no_log(password, path):
    url = f"rtsp://admin:{password}@camera:554{path}"
    parts = urlsplit(escaped(url))
    assert (parts.username, unquote(parts.password), parts.netloc[-11:]) == ("admin", password, "@camera:554")
    assert escaped(escaped(url)) == escaped(url)
    assert redact(url) in (f"rtsp://admin:***@camera:554{path}", "rtsp://admin:***@d")


@pytest.mark.parametrize(
    "url",
    [
        "http://camera/video.cgi?user=admin&pwd=hunter2&rate=5",
        "rtsp://camera:554/user=admin_password=hunter2_channel=1",
        "https://camera/stream?token=hunter2",
        "rtsp://me@example.org:hunter2@camera/1",
    ],
)
def test_passwords_elsewhere_in_a_url_are_hidden(url):
    assert "hunter2" not in redact(f"cannot open {url}")


def test_a_url_without_a_login_is_left_alone():
    assert escaped("rtsp://camera:554/main@1") == "rtsp://camera:554/main@1"
    assert redact("rtsp://camera:554/main") == "rtsp://camera:554/main"
