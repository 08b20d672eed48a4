"""TLD's detector: learned online from the target and from what was nearly mistaken for it."""

import math
from typing import NamedTuple

import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.features import cell_features
from edgetrack.trackers.spectra import fourier

EXAMPLE_CELLS = 7  # the root of an example's area
MAX_EXAMPLE_CELLS = 16  # along one side
CONTEXT = 1.15  # an example takes in the target's outline
TILE_CELLS = 48  # one scan covers this square of cells, however large the picture is
HITS = 3  # the best places in a tile that get a closer look
ZOOMS = (1.0, 0.75, 1.0, 1.33, 1.0, 0.55, 1.0, 1.8)  # of the last size, one for each sweep
EXAMPLES = 40  # of each kind
NOVEL = 0.8  # an example more like a stored one than this adds nothing
RIDGE = 0.5


class Match(NamedTuple):
    """A box, and its cosine similarity to the nearest example of each kind."""

    box: Box
    example: Array
    positive: float
    early: float  # to the older half of the positives, which drift has had less time to spoil
    negative: float


class Examples:
    """A store of fixed size. When it is full, the older half stays and the newer half turns over."""

    def __init__(self, length: int) -> None:
        self._rows = np.zeros((EXAMPLES, length), np.float32)
        self._added = 0

    @property
    def rows(self) -> Array:
        return self._rows[: self._added]

    def add(self, example: Array) -> None:
        half = EXAMPLES // 2
        self._rows[self._added if self._added < half else half + self._added % half] = example
        self._added += 1


class Detector:
    """A linear classifier sweeps the picture, a tile at a time; nearest neighbours judge its best hits."""

    _corners: Array  # of the tiles left in this sweep, the next one first
    _tile_size: tuple[float, float]

    def __init__(self, picture: Picture, box: Box) -> None:
        shape = math.sqrt(box.w / box.h)
        columns, rows = (min(max(round(EXAMPLE_CELLS * side), 3), MAX_EXAMPLE_CELLS) for side in (shape, 1 / shape))
        self._cells = columns, rows
        self._fourier = fourier(TILE_CELLS, 2)
        first = self._example(picture, box)
        self._positives, self._negatives = Examples(len(first)), Examples(len(first))
        self._positives.add(first)
        self._filter: Array | None = None
        self.restart_sweep()

    def match(self, picture: Picture, box: Box) -> Match:
        example = self._example(picture, box)
        positives = (self._positives.rows @ example).tolist()
        negative = max((self._negatives.rows @ example).tolist(), default=0.0)
        return Match(box, example, max(positives), max(positives[: (len(positives) + 1) // 2]), negative)

    def learn(self, match: Match, is_target: bool) -> None:
        if (match.positive if is_target else match.negative) < NOVEL:
            (self._positives if is_target else self._negatives).add(match.example)
            self._filter = None

    def scan(self, picture: Picture, last: Box) -> list[Match]:
        """The likeliest boxes in the next tile. The sweep starts at `last`, and covers the picture at several sizes."""
        frame = Box(0, 0, picture.width, picture.height)
        if not len(self._corners):
            self._plan_sweep(frame, last)
        (left, top), self._corners = self._corners[0].tolist(), self._corners[1:]
        tile, (w, h) = Box(left, top, *self._tile_size), self._sought
        channels, _ = cell_features(picture, tile, (TILE_CELLS, TILE_CELLS))
        scores = self._fourier.response(np.add.reduce(self._fourier.forward(channels) * self._classifier()))
        columns, rows = self._cells
        side = len(scores)
        # Nearer the tile's edge than half a box, the correlation wraps around.
        scores = scores[rows : side - rows + 1, columns : side - columns + 1]
        hits = []
        for _ in range(HITS):
            row, column = divmod(int(scores.argmax()), scores.shape[1])
            scores[max(row - rows, 0) : row + rows + 1, max(column - columns, 0) : column + columns + 1] = -np.inf
            box = Box.around(tile.x + (column + columns) / side * tile.w, tile.y + (row + rows) / side * tile.h, w, h)
            if box.shared_area(frame) >= box.area / 2:
                hits.append(self.match(picture, box))
        return hits

    def restart_sweep(self) -> None:
        self._sweeps = 0
        self._corners = np.empty((0, 2))

    def _plan_sweep(self, frame: Box, last: Box) -> None:
        zoom = ZOOMS[self._sweeps % len(ZOOMS)]
        self._sweeps += 1
        self._sought = w, h = last.w * zoom, last.h * zoom
        tile_w, tile_h = w * CONTEXT * TILE_CELLS / self._cells[0], h * CONTEXT * TILE_CELLS / self._cells[1]
        x, y = last.centre
        across, down = _starts(frame.w, tile_w, w * CONTEXT), _starts(frame.h, tile_h, h * CONTEXT)
        lefts, tops = (grid.ravel() for grid in np.meshgrid(across, down))
        order = np.hypot(lefts + tile_w / 2 - x, tops + tile_h / 2 - y).argsort(kind="stable")
        self._corners, self._tile_size = np.c_[lefts, tops][order], (tile_w, tile_h)

    def _classifier(self) -> Array:
        """Ridge regression of 1 for the positives and 0 for the negatives, as the spectrum of a filter for a tile."""
        if self._filter is None:
            examples = np.concatenate([self._positives.rows, self._negatives.rows])
            labels = np.arange(len(examples)) < len(self._positives.rows)
            weights = np.linalg.solve(examples @ examples.T + RIDGE * np.eye(len(examples)), labels).astype(np.float32)
            columns, rows = self._cells
            template = (weights @ examples).reshape(-1, rows, columns)
            padded = np.zeros((len(template), TILE_CELLS, TILE_CELLS), np.float32)
            padded[:, :rows, :columns] = template
            to_middle = ((length - TILE_CELLS) / 2 / TILE_CELLS for length in self._cells)
            self._filter = self._fourier.recentred(self._fourier.forward(padded), *to_middle).conj()
        return self._filter

    def _example(self, picture: Picture, box: Box) -> Array:
        example = cell_features(picture, box.grown(CONTEXT), self._cells)[0].ravel()
        return example / (math.sqrt(example @ example) + 1e-6)


def _starts(length: float, tile: float, box: float) -> Array:
    """Where the fewest tiles begin that between them hold every box along `length`, and some over its ends."""
    spare = length + box / 2 - tile
    if spare <= 0:
        return np.array([(length - tile) / 2])
    return np.linspace(0, spare, math.ceil(spare / (tile - box)) + 1) - box / 4
