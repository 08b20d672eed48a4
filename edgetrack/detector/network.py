"""A pretrained object detector, run through OpenCV."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgetrack.detector.classes import LABEL_OF, wanted_classes
from edgetrack.detector.onnx_header import Header, read_header
from edgetrack.errors import InputError
from edgetrack.geometry import Size
from edgetrack.picture import Array
from edgetrack.sighting import LABELS, Sighting

MIN_SCORE = 0.1
NMS_OVERLAP = 0.45  # of two boxes that overlap more, only the better is kept, whatever their classes
TRIAL_SIDES_PX = (160, 128)
MAX_SIDE_PX = 2048
STRIDES_PX = (8, 16, 32)  # of the grids; the output has an entry for each cell of each
PADDING = 114  # the grey that these models were trained to ignore
BOX_COLUMNS = 4
MAX_LOG_CELLS = 10  # keeps a wild size from overflowing
ROUNDING = 1e-3


class Detector:
    """A YOLOX or Ultralytics model in an ONNX file. Raises `InputError`, with the cause, if it cannot be used.

    `labels` are those that it can give. `fixed_size` is None unless the model runs at one size only.
    It is pickled and copied as its path.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        try:
            header = read_header(self.path)
            with _quiet_opencv():
                classes = wanted_classes(header.classes, self._load(header))
        except OSError as error:
            raise InputError(f"cannot read the model {self.path}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"cannot use the model {self.path}: {error}") from None
        except cv2.error as error:
            cause = " ".join(str(error).rpartition("error: ")[2].replace(">", "").split())
            raise InputError(f"OpenCV {cv2.__version__} cannot run the model {self.path}: {cause}") from None
        self._names = list(classes.values())
        self._score_columns = np.array(list(classes)) + BOX_COLUMNS + self._is_yolox
        self.labels = tuple(label for label in LABELS if label in map(LABEL_OF.get, self._names))

    def __reduce__(self) -> tuple[type["Detector"], tuple[Path]]:
        return type(self), (self.path,)

    def detect(self, image: Array) -> list[Sighting]:
        """What a square BGR image shows, best first, with boxes in its pixels. Its side is a multiple of 32."""
        side = len(image)
        if image.shape != (side, side, 3) or not side or side % STRIDES_PX[-1]:
            raise InputError(f"the detector needs a square BGR image whose side is a multiple of 32: {image.shape}")
        width, height = self.fixed_size or (side, side)
        if (width, height) != (side, side):
            fitted = min(width, height)
            margins = (0, height - fitted), (0, width - fitted), (0, 0)
            image = np.pad(cv2.resize(image, (fitted, fitted)), margins, constant_values=PADDING)
        if self._is_yolox:
            boxes, scores = self._decode_yolox(self._run(cv2.dnn.blobFromImage(image)), (width, height))
        else:
            boxes, scores = self._decode_ultralytics(self._run(cv2.dnn.blobFromImage(image, 1 / 255, swapRB=True)))
        return self._best(boxes * (side / min(width, height)), scores)

    def _run(self, blob: Array) -> Array:
        self._net.setInput(blob)
        return self._net.forward()[0]

    def _load(self, header: Header) -> int:
        """Returns the number of classes.

        YOLOX declares one size but mostly runs at any, and small is cheap. An Ultralytics model that declares a size
        holds constants for it, and at another size OpenCV 5 gives wrong boxes rather than an error.
        """
        self.fixed_size: Size | None = None
        declared = header.size
        side = next(side for side in TRIAL_SIDES_PX if (side, side) != declared)
        if declared is None:
            return self._try_size(side, side)
        if not header.classes:  # one that names them is from Ultralytics
            with suppress(cv2.error, ValueError):
                count = self._try_size(side, side)
                if self._is_yolox:
                    return count
        if max(declared) > MAX_SIDE_PX:
            raise ValueError(f"its input is {declared[0]}x{declared[1]}, and the limit is {MAX_SIDE_PX} a side")
        self.fixed_size = declared
        return self._try_size(*declared)

    def _try_size(self, width: int, height: int) -> int:
        """Run on a blank image, and tell the layout from the output's shape."""
        self._net = cv2.dnn.readNetFromONNX(str(self.path))
        output, cells = self._run(np.zeros((1, 3, height, width), np.float32)), len(_grid((width, height)))
        if output.ndim != 2 or cells not in output.shape:
            raise ValueError(
                f"its output for {width}x{height} is {(1, *output.shape)}, where YOLOX gives (1, {cells}, 5 + classes) "
                f"and Ultralytics (1, 4 + classes, {cells}); export it without NMS or an end-to-end head"
            )
        self._is_yolox: bool = len(output) == cells
        rows = output if self._is_yolox else output.T
        if not np.all((rows[:, BOX_COLUMNS:] >= 0) & (rows[:, BOX_COLUMNS:] <= 1 + ROUNDING)):
            raise ValueError("its scores are not from 0 to 1, so it is no plain detector")
        if self._is_yolox and rows[:, :2].max() > min(width, height) / 2:
            raise ValueError("its boxes are already in pixels; export it without decode_in_inference")
        return rows.shape[1] - BOX_COLUMNS - self._is_yolox

    def _decode_yolox(self, rows: Array, size: Size) -> tuple[Array, Array]:
        """A row is the centre's offset and the log of the size, both in cells, then objectness and class scores."""
        likely = np.flatnonzero(rows[:, BOX_COLUMNS] >= MIN_SCORE)  # few are, so only they are decoded
        rows, cells = rows[likely], _grid(size)[likely]
        boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4].clip(max=MAX_LOG_CELLS))]) * cells[:, 2:]
        return boxes, rows[:, self._score_columns] * rows[:, BOX_COLUMNS, None]

    def _decode_ultralytics(self, columns: Array) -> tuple[Array, Array]:
        """A column is the centre and the size in pixels, then class scores."""
        scores = columns[self._score_columns]
        likely = np.flatnonzero(scores.max(axis=0) >= MIN_SCORE)
        return columns[:BOX_COLUMNS, likely].T, scores[:, likely].T

    def _best(self, boxes: Array, scores: Array) -> list[Sighting]:
        """`boxes` are centres and sizes, and `scores` has a column for each of our classes."""
        best = scores.max(axis=1).clip(max=1) * (np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] > 0).all(axis=1))
        boxes[:, :2] -= boxes[:, 2:] / 2
        sightings = []
        for kept in cv2.dnn.NMSBoxes(boxes.tolist(), best.tolist(), MIN_SCORE, NMS_OVERLAP):
            name = self._names[scores[kept].argmax()]
            sightings.append(Sighting(boxes[kept], best[kept], LABEL_OF[name], name))
        return sightings


@functools.lru_cache(maxsize=4)
def _grid(size: Size) -> Array:
    """The column, row and stride of each cell, in the order of the output."""
    width, height = size
    cells = [(x, y, stride) for stride in STRIDES_PX for y in range(height // stride) for x in range(width // stride)]
    return np.array(cells, np.float32)


@contextmanager
def _quiet_opencv() -> Iterator[None]:
    """OpenCV logs what it also raises, and a size that fails is no fault."""
    logging: Any = getattr(cv2.utils, "logging", cv2)  # OpenCV 5 moved it
    level = logging.setLogLevel(0)
    try:
        yield
    finally:
        logging.setLogLevel(level)
