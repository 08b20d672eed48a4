"""Every setting, with its default and its range. docs/settings.md says what each one does."""

import os
import re
import socket
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from edgetrack.settings.detection import Detection
from edgetrack.settings.section import Section
from edgetrack.settings.shapes import Shapes

MAX_NAME_LENGTH = 48
PLAIN_PORT, TLS_PORT = 1883, 8883

Side = Annotated[int, Field(ge=64, le=4096)]  # pixels


def _with_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder for {path.parts[0]}; give the whole path") from None


UserPath = Annotated[Path, AfterValidator(_with_home)]


def _host_name() -> str:
    return socket.gethostname().split(".")[0][:MAX_NAME_LENGTH] or "edgetrack"


def _state_folder() -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "edgetrack"


class CameraSettings(Section):
    source: str = Field("picamera", min_length=1, repr=False)  # may hold a password
    rotate: int = 0
    fps: float | None = Field(None, ge=0.1, le=240)
    size: tuple[Side, Side] | None = None
    aspect: float | None = Field(None, ge=0.1, le=10)  # width over height
    tuning: UserPath | None = None
    verify_tls: bool = True

    @field_validator("aspect", mode="before")
    @classmethod
    def _ratio(cls, value: object) -> object:
        if not isinstance(value, str) or not set(value) & set(":/"):
            return value
        if not (sides := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[:/]\s*([1-9]\d{0,4})\s*", value)):
            raise ValueError('must be a width and a height, such as "16:9"')
        return int(sides[1]) / int(sides[2])

    @field_validator("rotate")
    @classmethod
    def _quarter_turns(cls, degrees: int) -> int:
        if degrees not in (0, 90, 180, 270):
            raise ValueError("must be 0, 90, 180 or 270")
        return degrees


class DetectorSettings(Section):
    enabled: bool = True
    model: UserPath | None = None


class HistorySettings(Section):
    days: float = Field(30, ge=0, le=3650)
    pictures: bool = False
    clips: bool = False


class MqttSettings(Section):
    host: str = ""
    port: int | None = Field(None, ge=1, le=65535)
    username: str = Field("", max_length=1000)
    password: SecretStr = Field(SecretStr(""), max_length=10_000)
    tls: bool = False
    ca_file: UserPath | None = None
    cert_file: UserPath | None = None
    key_file: UserPath | None = None
    keepalive: int = Field(20, ge=2, le=600)  # seconds
    box_rate: float = Field(5, ge=0, le=1000)  # a second, for each object
    snapshots: bool = False
    discovery: bool = True
    discovery_prefix: str = Field("homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$")

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        host = host.strip()
        if re.search(r"[/@\s]", host) or host.count(":") == 1:
            raise ValueError("give the host's name or address alone; port, username, password and tls have keys")
        return host

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.password.get_secret_value() and not self.username:
            raise ValueError("a password needs a username too")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file too")
        return self

    @property
    def uses_tls(self) -> bool:
        """Naming a certificate is enough, so that a forgotten `tls` never sends the password in the clear."""
        return self.tls or bool(self.ca_file or self.cert_file)

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (TLS_PORT if self.uses_tls else PLAIN_PORT)


class WebSettings(Section):
    enabled: bool = False
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8765, ge=0, le=65535)


class Settings(Shapes):
    name: str = Field(default_factory=_host_name, min_length=1, max_length=MAX_NAME_LENGTH)
    state_dir: UserPath = Field(default_factory=_state_folder)
    heartbeat_file: UserPath | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    camera: CameraSettings = CameraSettings()
    detection: Detection = Detection()
    detector: DetectorSettings = DetectorSettings()
    history: HistorySettings = HistorySettings()
    mqtt: MqttSettings = MqttSettings()
    web: WebSettings = WebSettings()

    @field_validator("name")
    @classmethod
    def _fits_a_topic(cls, name: str) -> str:
        if set(name) & set("/+#") or not name.isprintable() or name != name.strip():
            raise ValueError("is part of MQTT topics, so it cannot hold / + # or unseen characters, or outer spaces")
        return unicodedata.normalize("NFC", name)

    @property
    def shapes(self) -> Shapes:
        return Shapes(zones=self.zones, lines=self.lines, masks=self.masks)
