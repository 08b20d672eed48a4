"""Labelled clips, and the altered copies of them that are scored and fitted on."""

import json
import math
import subprocess
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from edgetrack import Box, Frame, Picture, Pipeline
from edgetrack.cameras import open_camera
from edgetrack.events import Step
from edgetrack.picture import Array

from .conditions import CONDITIONS

VARIANTS = ("plain", "mirror", "encoded", "5fps")
ALTERED_WIDTH_PX = 480  # at most, of a clip that a condition is laid over
ENCODING = ("-threads", "1", "-preset", "veryfast", "-crf", "27", "-an", "-fps_mode", "passthrough")
SLOW_FPS = 5
LATE_STARTS, LATE_SPACING_S, LATE_LEAST_S, LATE_RUN_S = 3, 3, 4, 20
# Clips of the public footage that come from one camera, where their `about.json` does not say so.
SAME_CAMERA = {
    "night-ir-drizzle-empty": "night-ir-drizzle-gate",
    "nest-bicycle": "nest-atv2",
    "caviar-corridor": "sbi-caviar1",
}


class Clip:
    """A folder with `video.mp4` and `presence.txt`, and perhaps `gt.txt` and `about.json`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name, self.video = folder, folder.name, folder / "video.mp4"
        self.presence = np.array(list((folder / "presence.txt").read_text("utf-8-sig").strip()))
        about = folder / "about.json"
        self.about = json.loads(about.read_text("utf-8-sig")) if about.exists() else {}
        self.camera = self.about.get("derived_from") or SAME_CAMERA.get(self.name, self.name)
        with closing(open_camera(str(self.video), live=False)) as camera:
            picture = camera.read(0).picture
            self.width, self.height, self.fps = picture.width, picture.height, camera.fps

    @cached_property
    def truth(self) -> dict[int, list[tuple[int, Box, bool]]]:
        """For each boxed frame: id, box in 0..1, and whether it is demanded."""
        if not (self.folder / "gt.txt").exists():
            return {}
        rows = np.loadtxt(self.folder / "gt.txt", delimiter=",", ndmin=2)
        first = self.about.get("first_boxed_frame", int(rows[:, 0].min()) - 1)
        truth = {index: [] for index in range(first, len(self.presence))}
        for number, key, x, y, w, h, demanded, *_ in rows.tolist():
            box = Box(x, y, w, h).scaled(1 / self.width, 1 / self.height)
            truth.get(int(number) - 1, []).append((int(key), box, bool(demanded)))
        return truth


def find_clips(folder: Path) -> list[Clip]:
    return [Clip(path.parent) for path in sorted(folder.glob("*/presence.txt"))]


@dataclass(frozen=True)
class Trial:
    """One run: a stretch of a clip, in one of `VARIANTS` or `CONDITIONS`."""

    clip: Clip
    variant: str
    scratch: Path  # where encoded copies are kept
    first: int = 0  # frames
    end: int | None = None

    @property
    def is_mirrored(self) -> bool:
        return self.variant == "mirror" or self.variant in CONDITIONS

    def unmirrored(self, box: Box) -> Box:
        return box._replace(x=1 - box.x - box.w) if self.is_mirrored else box

    def play(self, pipeline: Pipeline) -> Iterator[tuple[Frame, Step]]:
        """Each frame that the pipeline asks for, with its answer."""
        clip, end = self.clip, min(self.end or math.inf, len(self.clip.presence))
        with closing(open_camera(str(self._video()), live=False)) as camera:
            next_t = self.first / clip.fps
            while (frame := camera.read(next_t)) and frame.index < end:
                frame = replace(frame, picture=self._altered(frame))
                step = pipeline.step(frame)
                yield frame, step
                next_t = step.next_t
                if self.variant == "5fps":  # the first frame of each fifth of a second
                    next_t = (
                        max(math.ceil(next_t * SLOW_FPS - 1e-3), math.floor(frame.t * SLOW_FPS + 1e-3) + 1) / SLOW_FPS
                    )

    def _video(self) -> Path:
        if self.variant not in ("encoded", "mirror"):
            return self.clip.video
        copy = self.scratch / f"{self.clip.name}~{self.variant}.mp4"
        if not copy.exists():
            change = ("-vf", "hflip", "-crf", "20") if self.is_mirrored else ()
            unfinished = copy.with_suffix(f".{self.first}.mp4")
            subprocess.run(
                ["ffmpeg", "-v", "error", "-y", "-i", self.clip.video, *ENCODING, *change, unfinished], check=True
            )
            unfinished.rename(copy)
        return copy

    def _altered(self, frame: Frame) -> Picture:
        picture = frame.picture
        if self.variant not in CONDITIONS:
            return picture
        zoom = min(ALTERED_WIDTH_PX / picture.width, 1)
        image: Array = cv2.flip(picture.bgr((round(picture.width * zoom), round(picture.height * zoom))), 1)
        image = image.astype(np.float32)
        CONDITIONS[self.variant](image, frame.t)
        return Picture.from_array(cv2.add(image, 0, dtype=cv2.CV_8U))


def trials(clip: Clip, variant: str, scratch: Path) -> list[Trial]:
    """`late` is several short runs, each of which starts with someone in view."""
    if variant != "late":
        return [Trial(clip, variant, scratch)]
    spacing, least, run = (round(seconds * clip.fps) for seconds in (LATE_SPACING_S, LATE_LEAST_S, LATE_RUN_S))
    occupied = clip.presence == "1"
    starts = [at for at in range(spacing, len(occupied) - least, spacing) if occupied[at : at + least].all()]
    step = math.ceil(len(starts) / LATE_STARTS) or 1
    return [Trial(clip, variant, scratch, first, first + run) for first in starts[::-step]]
