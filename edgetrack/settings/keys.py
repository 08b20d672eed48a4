"""The names of settings: as key paths, in TOML and as variables."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from edgetrack.settings.schema import Settings

Key = tuple[str, ...]
ENV_PREFIX, ENV_DELIMITER = "EDGETRACK_", "__"


def known_keys(shape_name: str = "NAME", model: type[BaseModel] = Settings) -> Iterator[Key]:
    """Every key that holds a value, with `shape_name` standing for a zone, line or mask."""
    for name, field in model.model_fields.items():
        inner: Any = field.annotation
        path: Key = (name,)
        if get_origin(inner) is dict:
            inner, path = get_args(inner)[1], (name, shape_name)
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            yield from (path + key for key in known_keys(shape_name, inner))
        else:
            yield path


def leaves(values: Mapping[str, Any]) -> Iterator[tuple[Key, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from (((name, *key), leaf) for key, leaf in leaves(value))
        else:
            yield (name,), value


def dotted(key: Key) -> str:
    return ".".join(part if re.fullmatch(r"[\w-]+", part) else json.dumps(part, ensure_ascii=False) for part in key)


def variable(key: Key) -> str:
    return ENV_PREFIX + ENV_DELIMITER.join(key).upper()


def nearest(key: Key) -> Key | None:
    """The setting or section that was probably meant: a near spelling, or the same word in another section."""
    everything = list(known_keys(key[1] if len(key) > 1 else "NAME"))
    siblings = {known[len(key) - 1]: known[: len(key)] for known in everything if known[: len(key) - 1] == key[:-1]}
    anywhere = {known[-1]: known for known in reversed(everything) if len(known) <= 2}
    flattened = {"_".join(known): known for known in everything}
    word = key[-1].lower()
    for choices, likeness in ((flattened, 0.9), (siblings, 0.75), (anywhere, 0.8), (siblings, 0.5), (flattened, 0.6)):
        if close := difflib.get_close_matches(word, choices, 1, likeness):
            return choices[close[0]]
    return None
