"""What the text of `camera.source` means, and how to show it without its password."""

import re
from typing import Literal
from urllib.parse import quote, unquote_to_bytes

from edgetrack.errors import InputError

Kind = Literal["picamera", "usb", "stream", "demo", "file"]

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
HIDDEN = "***"
_PICAMERA = re.compile(r"picamera(?::(\d+))?")
_URL = re.compile(r"\s*([a-z][a-z0-9+.-]{0,15})://(.*?)\s*", re.IGNORECASE | re.DOTALL)
_BROKEN_URL = re.compile(r"(?:rtsp|http)s?(?::|//)|[^/:]+:[^/]+@[\w.-]+(?::\d+|/)", re.IGNORECASE)
# Passwords are typed as they are, with any of @ # / ? in them. The host is what follows the first @
# that has a host and a path after it, or else the last @. `host:554/path@1` has no password.
_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?"
_LOGIN = re.compile(rf"([^:/]*):(?!\d+/[^@]*@[^/]*$)(.*?)@({_HOST}(?:/.*|\?[^@]*)?)", re.DOTALL)
_SECRET_IN_LOGIN = re.compile(r"(:/+[^:/\s]*:).*@")
_SECRET_IN_PATH = re.compile(r"((?:pass(?:word|wd)?|pwd|loginpas|token|key|auth|secret)=)[^&\s]*", re.IGNORECASE)


def kind_of(source: str) -> Kind:
    if source == "demo":
        return "demo"
    if _PICAMERA.fullmatch(source):
        return "picamera"
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return "usb"
    url = _URL.fullmatch(source)
    if url and url[1].lower() in STREAM_SCHEMES:
        return "stream"
    if url or _BROKEN_URL.match(source):  # it is not repeated, since there is no telling where its password is
        raise InputError("the source looks like a URL, but does not start with rtsp://, rtsps://, http:// or https://")
    return "file"


def is_recording(source: str) -> bool:
    """Whether it is a file or an image folder, whose end is no fault."""
    return kind_of(source) == "file"


def device_number(source: str) -> int:
    """1 for `picamera:1`, 0 for `picamera`."""
    return int(source.partition(":")[2] or 0)


def redact(text: str) -> str:
    """Hide the passwords of the URLs in `text`. In doubt it hides more."""
    return _SECRET_IN_PATH.sub(rf"\1{HIDDEN}", _SECRET_IN_LOGIN.sub(rf"\1{HIDDEN}@", text))


def escaped(url: str) -> str:
    """The URL as FFmpeg needs it, whether or not its user percent-encoded the login."""
    scheme, _, rest = url.strip().partition("://")
    if login := _LOGIN.fullmatch(rest):
        user, password = (quote(unquote_to_bytes(part), safe="") for part in login.group(1, 2))
        rest = f"{user}:{password}@{login[3]}"
    return f"{scheme.lower()}://{rest}"
