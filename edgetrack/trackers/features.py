"""What the trackers see of a patch."""

from functools import cache

import cv2
import numpy as np

from edgetrack.geometry import Box, Size
from edgetrack.picture import Array, Picture

CELL_PX = 4
# Edges are binned by orientation (half a turn), and more coarsely by direction (a full turn). OpenCV pools four
# channels at a time, so the sum is a multiple of four.
ORIENTATIONS = 4
DIRECTIONS = 4
EDGE_CHANNELS = ORIENTATIONS + DIRECTIONS
DIRECTION_WEIGHT = 0.7
EDGE_GAMMA = 0.7  # below 1, faint edges count for more
EDGE_FLOOR = 4.0  # of 255; keeps sensor noise on a blank wall from being normalised into edges
EDGE_CLIP = 0.5
LUMA_WEIGHT = 1.0
CHROMA_WEIGHT = 5.0
CONTRAST_SIGMA_PX = 2.5
CONTRAST_FLOOR = 0.06
TABLE_ROWS = 16  # worked out at a time, since all at once would raise the peak of memory by 2 MB

_LOG = np.log(np.arange(256, dtype=np.float32) + 10)
_TONE_WEIGHTS = np.array([LUMA_WEIGHT, CHROMA_WEIGHT, CHROMA_WEIGHT], np.float32)[:, None, None] / 255


def local_contrast(grey: Array) -> Array:
    """Each pixel of a square patch against its neighbours, so that neither light nor one strong edge rules a match."""
    blur = _blur_matrix(len(grey))
    values: Array = cv2.LUT(grey, _LOG)
    values -= blur.dot(values).dot(blur.T)
    values /= blur.dot(np.abs(values)).dot(blur.T) + CONTRAST_FLOOR
    return values


@cache
def _blur_matrix(side: int) -> Array:
    """On a patch this small, two matrix products take less time than OpenCV needs to set up a filter."""
    bells = np.exp(-0.5 * (np.subtract.outer(np.arange(side), np.arange(side)) / CONTRAST_SIGMA_PX) ** 2)
    return (bells / bells.sum(1, keepdims=True)).round(6).astype(np.float32)


def gradient_histograms(grey: Array) -> Array:
    """(channel, row, column): the locally normalised edge strength in each bin, for each cell."""
    rows, columns = len(grey) // CELL_PX, grey.shape[1] // CELL_PX
    padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    across = cv2.addWeighted(padded[1:-1, 2:], 1, padded[1:-1, :-2], -1, 128)
    down = cv2.addWeighted(padded[2:, 1:-1], 1, padded[:-2, 1:-1], -1, 128)
    slopes = cv2.merge([across, down]).view("<u2").astype(np.intp)
    votes = np.empty((len(_vote_tables()), *slopes.shape), np.uint32)
    for table, plane in zip(_vote_tables(), votes, strict=True):
        table.take(slopes, out=plane, mode="clip")
    # The planes are stacked into one tall four-channel image, which OpenCV halves twice with its fastest code.
    tall = votes.view(np.uint8).reshape(-1, grey.shape[1], 4)
    pooled = cv2.pyrDown(cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    cells: Array = pooled.reshape(-1, rows, columns, 4).transpose(0, 3, 1, 2).astype(np.float32, order="C")
    cells = cells.reshape(-1, rows, columns)
    cells *= 1 / np.sqrt(cv2.blur(np.add.reduce(cells * cells), (3, 3)) + EDGE_FLOOR**2)
    return cv2.threshold(cells.reshape(-1, columns), EDGE_CLIP, 0, cv2.THRESH_TRUNC)[1].reshape(cells.shape)


def cell_features(picture: Picture, box: Box, cells: Size) -> tuple[Array, Array]:
    """Gradient histograms and mean Y, Cr and Cb for each cell of `box`, each channel less its mean.

    Also the colour patch, with a pixel for each cell.
    """
    edges = gradient_histograms(picture.grey(box, (cells[0] * CELL_PX, cells[1] * CELL_PX)))
    colour = picture.colour(box, cells)
    return centred(edges, colour.transpose(2, 0, 1) * _TONE_WEIGHTS), colour


def centred(*stacks: Array) -> Array:
    """All their channels in one stack, each less its mean."""
    channels = np.concatenate(stacks)
    flat = channels.reshape(len(channels), -1)
    flat -= cv2.reduce(flat, 1, cv2.REDUCE_AVG)
    return channels


@cache
def _vote_tables() -> list[Array]:
    """For each pair of slopes, its votes: a byte for each bin, packed four to a word."""
    tables = np.empty(((ORIENTATIONS + DIRECTIONS) // 4, 256, 256, 4), np.uint8)
    slopes = np.arange(-128, 128, dtype=np.float32)
    for first in range(0, 256, TABLE_ROWS):
        votes = _votes(slopes[first : first + TABLE_ROWS, None], slopes)
        tables[:, first : first + TABLE_ROWS] = votes.reshape(-1, 4, TABLE_ROWS, 256).transpose(0, 2, 3, 1)
    return [table.view(np.uint32).ravel() for table in tables]


def _votes(down: Array, across: Array) -> Array:
    strength = 255 * np.minimum(np.hypot(across, down) / 128, 1) ** EDGE_GAMMA
    turns = np.arctan2(down, across) / np.float32(2 * np.pi)
    votes = []
    for bins, position, weight in ((ORIENTATIONS, 2 * turns, 1), (DIRECTIONS, turns, DIRECTION_WEIGHT)):
        for index in range(bins):
            offset = position - index / bins
            share = np.maximum(1 - bins * abs(offset - offset.round()), 0)
            votes.append((weight * strength * share).round().astype(np.uint8))
    return np.array(votes)
