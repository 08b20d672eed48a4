"""Read settings from their sources, lay them over one another and explain what is wrong with them."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from edgetrack.errors import InputError
from edgetrack.settings.keys import ENV_DELIMITER, ENV_PREFIX, Key, dotted, known_keys, leaves, nearest, variable
from edgetrack.settings.schema import Settings

MAX_CONFIG_BYTES = 1_000_000
MAX_PROBLEMS_SHOWN = 2
SERVICE_CONFIG = Path("/etc/edgetrack/edgetrack.toml")
PASSWORD_CREDENTIAL = "mqtt-password"
ENVIRONMENT, FLAGS, DEFAULT = "the environment", "the command line", "default"
_ENDLESS_KEY = re.compile(r"(?:\.[^.,\n]++){100}")  # a.b.c and so on, which takes the parser quadratic time
# Kubernetes describes each service in variables that start with its name, which may be edgetrack or edgetrack-mqtt.
_FROM_KUBERNETES = re.compile(r"(?:[A-Z0-9]+_)+(?:SERVICE_(?:HOST=|PORT)|PORT_\d+_(?:TCP|UDP|SCTP)|PORT=[a-z]+://)")
_ADVICE = {
    "string_type": "must be text; put it in quotes",
    "model_type": "must be a section of its own, with keys under it",
    "dict_type": "must be a section of its own, with keys under it",
    "tuple_type": "must be a list in [square brackets]",
    "missing": "is missing",
}


class Layer(NamedTuple):
    origin: str  # as a user is told it
    values: Mapping[str, Any]  # nested by section; None removes a key


class Sources(NamedTuple):
    """What the user wrote down. Changes made at run time go between the two."""

    files: Sequence[Layer]
    overrides: Sequence[Layer]
    config: Path | None = None
    reader: "Callable[[], Sources] | None" = None

    def reread(self) -> "Sources":
        """With what the config file and the credential hold now."""
        return self.reader() if self.reader else self

    def layers(self, changes: Layer | None = None) -> list[Layer]:
        return [*self.files, *([changes] if changes else []), *self.overrides]

    def over_files(self, values: Mapping[str, Any]) -> "Sources":
        """With `values` in place of the config file's."""
        files = [*self.files, Layer(DEFAULT, values)]
        return self._replace(files=files, reader=lambda: self.reread().over_files(values))

    def settings(self, changes: Layer | None = None) -> Settings:
        layers = self.layers(changes)
        merged: dict[str, Any] = {}
        for layer in layers:
            merged = _merge(merged, layer.values)
        try:
            return Settings.model_validate(merged)
        except ValidationError as error:
            shown = [_explain(problem, layers) for problem in error.errors(include_input=False)[:MAX_PROBLEMS_SHOWN]]
            more = error.error_count() - len(shown)
            raise InputError("\n".join(shown) + (f" (and {more} more)" if more else "")) from None


def read_sources(
    config: Path | None,
    flags: Mapping[str, Any] | None = None,
    *,
    defaults: Mapping[str, Any] | None = None,
    password: Path | None = None,
) -> Sources:
    """`defaults` take the place of the schema's. `password` is a file to read where systemd gives no credential."""
    reader = partial(read_sources, config, flags, defaults=defaults, password=password)
    files = [Layer(DEFAULT, defaults or {})]
    if config and config.parent == SERVICE_CONFIG.parent and config != SERVICE_CONFIG:
        files.append(Layer(DEFAULT, {"name": config.stem}))  # or the instances of edgetrack@.service would share one
    written = _read_toml(config) if config else {}
    files.append(Layer(str(config), written))
    if folder := os.environ.get("CREDENTIALS_DIRECTORY"):
        password = Path(folder, PASSWORD_CREDENTIAL)
    environment = Layer(ENVIRONMENT, _respelt(_read_environment(), written))
    # Every instance of the unit is handed the one password, those whose broker wants no login too.
    if password and origin_of(("mqtt", "username"), [*files, environment]) != DEFAULT:
        files.append(_read_credential(password))
    return Sources(files, [environment, Layer(FLAGS, flags or {})], config, reader)


def origin_of(key: Key, layers: Sequence[Layer]) -> str:
    """The last layer that has `key`, a key below it, or a plain value above it."""
    for layer in reversed(layers):
        if any(found[: len(key)] == key[: len(found)] for found, _ in leaves(layer.values)):
            return layer.origin
    return DEFAULT


def _merge(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(below)
    for name, value in above.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, Mapping) and isinstance(merged.get(name, {}), Mapping):
            merged[name] = _merge(merged.get(name, {}), value)
        else:
            merged[name] = value
    return merged


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_CONFIG_BYTES:
        raise InputError(f"{path} is over 1 MB, too large for settings. Is it the right file?")
    return text


def _read_toml(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        if _ENDLESS_KEY.search(text):
            raise RecursionError
        values = tomllib.loads(text)
        list(leaves(values))  # nesting that is too deep to walk must fail here
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.\n"
            """Write key = "text" with straight quotes ('single' if it holds a backslash), 0.5, true or false."""
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested far too deeply for settings. Is it the right file?") from None
    return values


def _read_credential(path: Path) -> Layer:
    password = _read_text(path).rstrip("\n") if path.exists() else ""
    return Layer(f"the credential {path.name}", {"mqtt": {"password": password}} if password else {})


def _read_environment() -> dict[str, Any]:
    ours = (name for name, value in os.environ.items() if value and name.upper().startswith(ENV_PREFIX))
    names = sorted(name for name in ours if not _FROM_KUBERNETES.match(f"{name}={os.environ[name]}"))
    if not names:
        return {}
    for name in names:
        _check_variable(name)
    # It weighs 4 MB, which a service with only a config file is spared.
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

    class FromEnvironment(BaseSettings, Settings):
        model_config = SettingsConfigDict(
            env_prefix=ENV_PREFIX, env_nested_delimiter=ENV_DELIMITER, env_ignore_empty=True, defer_build=True
        )

    try:
        return EnvSettingsSource(FromEnvironment)()
    except SettingsError as error:
        raise InputError(f"{ENVIRONMENT}: {error}. Write a list in an {ENV_PREFIX}* variable as JSON.") from None


def _respelt(values: Any, written: Any) -> Any:
    """Variables lose their case, so the names of shapes take the config file's."""
    if not (isinstance(values, dict) and isinstance(written, dict)):
        return values
    spelling = {name.lower(): name for name in written}
    return {(own := spelling.get(name, name)): _respelt(value, written.get(own)) for name, value in values.items()}


def _check_variable(name: str) -> None:
    key = tuple(name[len(ENV_PREFIX) :].lower().split(ENV_DELIMITER))
    known = list(known_keys(key[1] if len(key) > 1 else "NAME"))
    for depth in range(1, len(key) + 1):
        if not any(other[:depth] == key[:depth] for other in known):
            meant = nearest(("_".join(key),) if depth < len(key) else key)
            advice = f"Did you mean {variable(meant)}?" if meant else "Unset it; docs/settings.md lists them all."
            raise InputError(f"the variable {name} is not a setting. {advice}")


def _explain(problem: ErrorDetails, layers: Sequence[Layer]) -> str:
    key = tuple(part for part in problem["loc"] if isinstance(part, str) and part != "[key]")
    origin = origin_of(key[:-1] if problem["type"] == "missing" else key, layers)
    if problem["type"] == "extra_forbidden":
        meant = nearest(key)
        advice = "docs/settings.md lists them all."
        if meant:
            advice = f"Did you mean {dotted(meant)}?"
            if len(meant) == 1 < len(key):
                advice += " It goes above the first [section]."
        text = f"{dotted(key)} is not a setting. {advice}"
    else:
        text = _ADVICE.get(problem["type"]) or problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if key:
            text = f"{variable(key) if origin == ENVIRONMENT else dotted(key)}: {text}"
    return f"{origin}: {text}" if key and origin not in (DEFAULT, ENVIRONMENT) else text
