"""Checking what a request carries, and refusing it in the words that the page uses."""

import re
from typing import TypeVar
from urllib.parse import parse_qsl

from bottle import HTTPError, request
from pydantic import BaseModel, ValidationError

KIND_NAMES = {"zones": "Zone", "lines": "Line", "masks": "Mask"}
FIELD_NAMES = {
    "points": "Corners",
    "min_size": "Smallest",
    "max_size": "Largest",
    "min_dwell": "Enter after",
    "hold": "Stay occupied",
    "still_timeout": "Keep if still",
    "labels": "Count only",
    "count": "Inside now",
    "sensitivity": "Sensitivity",
}
Model = TypeVar("Model", bound=BaseModel)


def body(model: type[Model]) -> Model:
    if request.content_type.partition(";")[0] != "application/json":
        raise HTTPError(415, "The body must be JSON.")
    try:
        return model.model_validate_json(request.body.read())
    except ValidationError as error:
        raise _refusal(error) from None


def query(model: type[Model]) -> Model:
    try:
        return model.model_validate({key: value for key, value in parse_qsl(request.query_string) if key != "token"})
    except ValidationError as error:
        raise _refusal(error) from None


def _refusal(error: ValidationError) -> HTTPError:
    first = error.errors(include_input=False)[0]
    match first["loc"]:
        case ("shapes", str(kind), name, *key) if kind in KIND_NAMES:
            where = [f"{KIND_NAMES[kind]} “{name}”", *map(_field_name, key[:1])]
        case ("shapes", _) | ():
            where = []
        case key:
            where = [_field_name(key[-1])]
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
    problem = re.sub(r"\bm(in|ax)_size\b", lambda key: FIELD_NAMES[key[0]], problem)
    text = f"{', '.join(where)}: {problem}" if where else problem
    return HTTPError(400, f"{text[0].upper()}{text[1:]}.")


def _field_name(key: str | int) -> str:
    return FIELD_NAMES.get(str(key), str(key))
