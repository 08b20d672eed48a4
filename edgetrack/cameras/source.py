"""What the text of `camera.source` means, and how to show it without its secrets."""

import os
import re
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote_to_bytes

from edgetrack.errors import InputError

Kind = Literal["picamera", "usb", "stream", "demo", "file"]

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
HIDDEN = "***"
_PICAMERA = re.compile(r"picamera(?::(\d+))?")
_SCHEME = r"[a-z][a-z0-9+.-]{0,15}"
_URL = re.compile(rf"\s*({_SCHEME})://(.*?)\s*", re.IGNORECASE | re.DOTALL)
_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?"
# A scheme that is mistyped; or none, but a login, an address, a port or a query.
_BROKEN_URL = re.compile(
    r"\W*(?:rtsp|http)s?(?::|//)|[^:]*:.*@|\s*(?:\d+\.){3}\d+[:/]|\s*[\w.-]+:\d+/|[^?]*\?.*=", re.IGNORECASE | re.DOTALL
)
# Passwords are typed as they are, with any of @ # / ? in them. The host is what follows the first @
# that has a host and a path after it, or else the last @. `host:554/path@1` has no password.
_LOGIN = re.compile(rf"([^:/]*):(?!\d+/[^@]*@[^/]*$)(.*?)@({_HOST}(?:/.*|\?[^@]*)?)", re.DOTALL)
_POSSIBLE_HOST = re.compile(rf"(?:^|(?<=@))({_HOST})(?=[/?#]|$)")
# A login may hold spaces, so a URL reaches at least to the last @ of its line.
_URL_IN_TEXT = re.compile(
    rf"""(?:{_SCHEME}://(?=[^,\s])|(?<!\S)[^\s:]*:(?=\S*@))(?:.*@)?\S*(?<![.,;:)'"`])""", re.IGNORECASE
)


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
    if url or _is_broken_url(source):  # it is not repeated, since there is no telling where its password is
        raise InputError("the source looks like a URL, but does not start with rtsp://, rtsps://, http:// or https://")
    return "file"


def _is_broken_url(source: str) -> bool:
    return bool(_BROKEN_URL.match(source)) and not os.path.lexists(path_of(source))


def path_of(source: str) -> Path:
    return Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises for a ~user who does not exist)


def is_recording(source: str) -> bool:
    """Whether it is a file or an image folder, whose end is no fault."""
    return kind_of(source) == "file"


def device_number(source: str) -> int:
    """1 for `picamera:1`, 0 for `picamera`."""
    return int(source.partition(":")[2] or 0)


def public_name(source: str) -> str:
    """Of a URL, only its scheme, host and port: any other part may be secret."""
    if url := _URL.fullmatch(source):
        # With @ and / in a password or a path, it can be read in several ways, and a "host" may be part of a secret.
        hosts = _POSSIBLE_HOST.findall(url[2])
        return f"{url[1].lower()}://{hosts[0] if len(hosts) == 1 else HIDDEN}"
    return HIDDEN if _is_broken_url(source) else source


def redact(text: str) -> str:
    """`text` with each URL cut down to its public name. In doubt it hides more."""
    return _URL_IN_TEXT.sub(lambda url: public_name(url[0]), text)


def escaped(url: str) -> str:
    """The URL as FFmpeg needs it, whether or not its user percent-encoded the login."""
    scheme, _, rest = url.strip().partition("://")
    if login := _LOGIN.fullmatch(rest):
        user, password = (quote(unquote_to_bytes(part), safe="") for part in login.group(1, 2))
        rest = f"{user}:{password}@{login[3]}"
    return f"{scheme.lower()}://{rest}"
