"""What an ONNX file says of itself and OpenCV does not pass on: its input's size and its classes' names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from edgetrack.geometry import Size

# Field numbers in onnx.proto.
MODEL_GRAPH, MODEL_METADATA, METADATA_KEY, METADATA_VALUE = 7, 14, 1, 2
GRAPH_INPUT, DIMENSION_VALUE = 11, 1
INPUT_DIMENSIONS = (2, 1, 2, 1)  # type, tensor_type, shape, dim
# Protobuf's wire types.
VARINT, LENGTH_FIRST, FIXED_BYTES = 0, 2, {1: 8, 5: 4}

Span = tuple[int, int]  # start and end in the file


class Header(NamedTuple):
    size: Size | None  # None: any
    classes: list[str]  # empty unless the file names them, as Ultralytics' exporter does


def read_header(path: Path) -> Header:
    """Skips the weights, so it takes no memory. Raises `ValueError` if the file is cut short or is not ONNX."""
    with path.open("rb") as file:
        model = (0, file.seek(0, os.SEEK_END))
        inputs = _find(file, model, MODEL_GRAPH, GRAPH_INPUT)
        if not inputs:
            raise ValueError("it is not an ONNX model")
        size = None
        match [_number(file, side, DIMENSION_VALUE) for side in _find(file, inputs[0], *INPUT_DIMENSIONS)]:
            case [_, _, height, width] if height and width:
                size = width, height
        metadata = {
            _text(file, entry, METADATA_KEY): _text(file, entry, METADATA_VALUE)
            for entry in _find(file, model, MODEL_METADATA)
        }
    return Header(size, [name for _, name in re.findall(r"""\d+"?: (['"])(.*?)\1""", metadata.get("names", ""))])


def _find(file: BinaryIO, message: Span, *path: int) -> list[Span]:
    """Every field that these field numbers lead to."""
    found = [message]
    for wanted in path:
        found = [field for outer in found for number, field in _fields(file, outer) if number == wanted]
    return found


def _text(file: BinaryIO, message: Span, number: int) -> str:
    for start, end in _find(file, message, number):
        file.seek(start)
        return file.read(end - start).decode(errors="replace")
    return ""


def _number(file: BinaryIO, message: Span, number: int) -> int:
    for start, _ in _find(file, message, number):
        file.seek(start)
        return _varint(file)
    return 0


def _fields(file: BinaryIO, message: Span) -> Iterator[tuple[int, Span]]:
    position, end = message
    while position < end:
        file.seek(position)
        number, wire_type = divmod(_varint(file), 8)
        if not number or wire_type not in (VARINT, LENGTH_FIRST, *FIXED_BYTES):
            raise ValueError("it is not an ONNX model")
        length = _varint(file) if wire_type == LENGTH_FIRST else FIXED_BYTES.get(wire_type, 0)
        start = file.tell()
        if wire_type == VARINT:
            _varint(file)
        position = file.tell() + length
        if position > end:
            raise ValueError("it is cut short, or is not an ONNX model")
        yield number, (start, position)


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("it is cut short, or is not an ONNX model")
