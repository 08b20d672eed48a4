"""Boxes, ids, trails and shapes, drawn on a picture for a person to look at."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from edgetrack.events import LineTotals, State, TrackedObject
from edgetrack.geometry import Point, Size
from edgetrack.picture import MAX_SIDE_PX, Array, Picture
from edgetrack.settings.shapes import Shapes, slug

Colour = tuple[int, int, int]  # blue, green, red

TRAIL_SECONDS = 3.0
OBJECT_COLOURS = ((71, 224, 253), (248, 189, 56), (182, 114, 244), (53, 230, 163), (60, 146, 251), (252, 132, 192))
ZONE, OCCUPIED_ZONE, LINE, MASK = (250, 205, 125), (128, 222, 74), (36, 191, 251), (184, 163, 148)
INK, ALERT, FOREGROUND = (24, 18, 14), (113, 113, 248), (239, 70, 217)
TINT, FOREGROUND_TINT = 0.22, 0.5
FONT, FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.42
REFERENCE_WIDTH = 640  # strokes and text grow with pictures wider than this
DRAWS_UNICODE = hasattr(cv2, "FontFace")  # from OpenCV 5


def even_size(picture: Picture, longest_side: int = MAX_SIDE_PX) -> Size:
    """The size to show a picture at; H.264 has no odd ones."""
    width, height = picture.display_size(longest_side)
    return max(width // 2 * 2, 2), max(height // 2 * 2, 2)


class Trails:
    """Where each object's feet have lately been, in pixels."""

    def __init__(self) -> None:
        self._steps: dict[int, deque[tuple[float, Point]]] = {}

    def update(self, objects: Sequence[TrackedObject], t: float) -> dict[int, list[Point]]:
        self._steps = {seen.id: self._steps.get(seen.id, deque()) for seen in objects}
        for seen in objects:
            steps = self._steps[seen.id]
            steps.append((t, (seen.box.centre[0], seen.box.y + seen.box.h)))
            while steps[0][0] < t - TRAIL_SECONDS:
                steps.popleft()
        return {object_id: [point for _, point in steps] for object_id, steps in self._steps.items()}


class Overlay:
    """Draws one video's frames in order, since trails reach back."""

    def __init__(self, *, foreground: bool = False) -> None:
        self._shows_foreground = foreground
        self._trails = Trails()
        self._found_at: dict[int, float] = {}

    def draw(self, picture: Picture, state: State, shapes: Shapes, t: float, size: Size | None = None) -> Array:
        canvas = _Canvas(picture.bgr(size))
        if self._shows_foreground and state.foreground is not None:
            canvas.tint(state.foreground, FOREGROUND)
        for name, mask in shapes.masks.items():
            canvas.area(mask.points, MASK, _legible(name))
        for name, zone in shapes.zones.items():
            count = state.zones[name].count if name in state.zones else 0
            canvas.area(zone.points, OCCUPIED_ZONE if count else ZONE, f"{_legible(name)}: {count}")
        for name, line in shapes.lines.items():
            totals = state.lines.get(name, LineTotals())
            canvas.gate(line.points, f"{_legible(name)}: {totals.entered} in, {totals.exited} out")
        trails = self._trails.update(state.objects, t)
        self._found_at = {seen.id: self._found_at.get(seen.id, t) for seen in state.objects}
        for seen in state.objects:
            colour = OBJECT_COLOURS[seen.id % len(OBJECT_COLOURS)]
            x, y, w, h = seen.box.scaled(1 / picture.width, 1 / picture.height)
            canvas.path([(x / picture.width, y / picture.height) for x, y in trails[seen.id]], colour)
            canvas.path([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], colour, closed=True)
            canvas.label(caption(seen, w * h, t - self._found_at[seen.id]), (x, y), colour)
        if state.camera != "ok":
            canvas.label(f"camera {state.camera}", (0, 0), ALERT)
        return canvas.image


def caption(seen: TrackedObject, share: float, seconds: float) -> str:
    """`share` is the box's of the picture's area, as `min_size` and `max_size` are."""
    minutes, rest = divmod(int(seconds), 60)
    size = f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
    words = (f"#{seen.id}", seen.label, size, f"{minutes}:{rest:02}", "parked" if seen.parked else "still" * seen.still)
    return " ".join(filter(None, words))


def _legible(name: str) -> str:
    return name if DRAWS_UNICODE or name.isascii() else slug(name)


class _Canvas:
    """An image that is drawn on in 0..1."""

    def __init__(self, image: Array) -> None:
        self.image = image
        self._size = image.shape[1], image.shape[0]
        self._zoom = max(self._size[0] / REFERENCE_WIDTH, 1.0)

    def path(self, points: Sequence[Point], colour: Colour, *, closed: bool = False) -> None:
        cv2.polylines(self.image, [self._pixels(points)], closed, colour, round(1.6 * self._zoom), cv2.LINE_AA)

    def tint(self, mask: Array, colour: Colour) -> None:
        """Where `mask`, which covers the picture at any size, is not 0."""
        mixing = np.c_[np.eye(3) * (1 - FOREGROUND_TINT), np.multiply(colour, FOREGROUND_TINT)]
        where = cv2.resize(mask, self._size, interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(cv2.transform(self.image, mixing), where, self.image)

    def area(self, points: Sequence[Point], colour: Colour, text: str) -> None:
        corners = self._pixels(points)
        x, y, w, h = cv2.boundingRect(corners)
        around = self.image[y : y + h, x : x + w]
        filled = cv2.fillPoly(around.copy(), [corners], colour, offset=(-x, -y))
        around[:] = cv2.addWeighted(filled, TINT, around, 1 - TINT, 0)
        self.path(points, colour, closed=True)
        self.label(text, max(points, key=lambda point: point[1] - point[0]), colour)

    def gate(self, points: Sequence[Point], text: str) -> None:
        """With an arrow that points `in`."""
        self.path(points, LINE)
        start, end = self._pixels(points)
        (dx, dy), middle = end - start, (start + end) / 2
        tip = middle + np.array((dy, -dx)) * 22 * self._zoom / max(math.hypot(dx, dy), 1)
        ends = middle.astype(int).tolist(), tip.astype(int).tolist()
        cv2.arrowedLine(self.image, *ends, LINE, round(1.6 * self._zoom), cv2.LINE_AA, tipLength=0.4)
        self.label(text, max(points, key=lambda point: point[1]), LINE)

    def label(self, text: str, bottom_left: Point, colour: Colour) -> None:
        scale, pad = FONT_SCALE * self._zoom, round(4 * self._zoom)
        (width, height), _ = cv2.getTextSize(text, FONT, scale, round(self._zoom))
        width, height = width + 2 * pad, height + 2 * pad
        x, y = self._pixels([bottom_left])[0].tolist()
        x, y = max(min(x - 1, self._size[0] - width), 0), max(y, height)
        cv2.rectangle(self.image, (x, y - height), (x + width, y), colour, cv2.FILLED)
        cv2.putText(self.image, text, (x + pad, y - pad), FONT, scale, INK, round(self._zoom), cv2.LINE_AA)

    def _pixels(self, points: Sequence[Point]) -> Array:
        return np.clip(np.array(points) * self._size, 0, np.subtract(self._size, 1)).round().astype(np.int32)
