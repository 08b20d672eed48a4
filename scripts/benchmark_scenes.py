#!/usr/bin/env python3
"""Measure presence on labelled clips from fixed cameras, as they are and in harder conditions.

    benchmark_scenes.py SCENES                    the clips as they are
    benchmark_scenes.py SCENES night late         at night, and started in the middle of the action

SCENES holds a folder for each clip, with `video.mp4` and `presence.txt`: a character for each frame, 1 if someone is
there, 0 if not, ? if unsure. `gt.txt`, if it is there, has boxes in MOTChallenge form, from its first frame on.
"""

import argparse
import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from benchmark_trackers import Figures, table
from lib.conditions import CONDITIONS
from tqdm import tqdm

from edgetrack import Box, Pipeline
from edgetrack.cameras import open_camera
from edgetrack.outputs.video import Encoder
from edgetrack.picture import Array
from edgetrack.scene.tracking.assignment import assign

Sightings = list[dict[int, Box]]  # for each frame, by id

FREE_START_S, FREE_ARRIVAL_S, FREE_DEPARTURE_S = 2, 1, 2
LEAST_SCORED_S = 3  # so that a few frames cannot make a large share
BOX_STANDS_S = 0.5
HIT_OVERLAP, EXCUSED_OVERLAP = 0.3, 0.1
ALTERED_WIDTH_PX = 640  # at most
LATE_STARTS, LATE_SPACING_S, LATE_LEAST_S, LATE_RUN_S = 8, 1.5, 4, 12


class Trial(NamedTuple):
    folder: Path
    condition: str
    video: Path
    first: int = 0  # frames
    end: int | None = None


def labels_of(folder: Path) -> Array:
    return np.array(list((folder / "presence.txt").read_text("utf-8-sig").strip()))


def format_of(folder: Path) -> tuple[int, int, float]:
    """Width, height and frame rate."""
    with closing(open_camera(str(folder / "video.mp4"), live=False)) as camera:
        picture = camera.read(0).picture
        return picture.width, picture.height, camera.fps


def trials(folder: Path, condition: str, scratch: Path) -> Iterator[Trial]:
    video = folder / "video.mp4"
    if condition != "late":
        yield Trial(folder, condition, video if condition == "plain" else scratch / f"{folder.name}~{condition}.mp4")
        return
    *_, fps = format_of(folder)
    spacing, least, run = (round(seconds * fps) for seconds in (LATE_SPACING_S, LATE_LEAST_S, LATE_RUN_S))
    occupied = labels_of(folder) == "1"
    starts = [
        first for first in range(spacing, len(occupied) - least, spacing) if occupied[first : first + least].all()
    ]
    for first in starts[:: math.ceil(len(starts) / LATE_STARTS) or 1]:
        yield Trial(folder, condition, video, first, first + run)


def write_altered(trial: Trial) -> None:
    """Mirrored, so that it meets the view's pixel grid anew, and encoded again, for a codec's smears."""
    unfinished = trial.video.with_suffix(".part.mp4")
    with av.open(str(trial.folder / "video.mp4")) as source, av.open(str(unfinished), "w") as copy:
        width, height, fps = format_of(trial.folder)
        zoom = min(ALTERED_WIDTH_PX / width, 1)
        encoder = Encoder(copy, (2 * round(width * zoom / 2), 2 * round(height * zoom / 2)), fps, preset="veryfast")
        for frame in source.decode(video=0):
            image = cv2.resize(frame.to_ndarray(format="bgr24"), encoder.size, interpolation=cv2.INTER_AREA)
            image = cv2.flip(image, 1).astype(np.float32)
            CONDITIONS[trial.condition](image, frame.time)
            encoder.write(image.clip(0, 255).astype(np.uint8), frame.time)
        encoder.finish()
    unfinished.rename(trial.video)


def watch(trial: Trial, frames: int) -> tuple[Sightings, float]:
    """Boxes in 0..1 of the original picture, and the frame rate."""
    sightings: Sightings = [{} for _ in range(frames)]
    with closing(open_camera(str(trial.video), live=False)) as camera:
        pipeline, next_t, stands = Pipeline(), trial.first / camera.fps, int(BOX_STANDS_S * camera.fps) + 1
        while (frame := camera.read(next_t)) and frame.index < frames:
            _, state, next_t = pipeline.step(frame)
            boxes = {seen.id: seen.box.scaled(1 / state.width, 1 / state.height) for seen in state.objects}
            if trial.condition in CONDITIONS:
                boxes = {key: box._replace(x=1 - box.x - box.w) for key, box in boxes.items()}
            sightings[frame.index : frame.index + stands] = [boxes] * stands
        return sightings[:frames], camera.fps


def score_presence(sightings: Sightings, labels: Array, fps: float) -> Figures:
    def held(label: str, seconds: float) -> Array:
        lately_otherwise = np.convolve(labels != label, np.ones(round(seconds * fps) + 1))[: len(labels)] > 0
        return ~lately_otherwise & (np.arange(len(labels)) >= FREE_START_S * fps)

    occupied, empty = held("1", FREE_ARRIVAL_S), held("0", FREE_DEPARTURE_S)
    reported = np.array([bool(boxes) for boxes in sightings])
    shares = {"missed": (occupied, ~reported), "false": (empty, reported)}
    figures = {
        name: (scored & wrong).sum() / max(scored.sum(), LEAST_SCORED_S * fps)
        for name, (scored, wrong) in shares.items()
        if scored.any()
    }
    begun = (len(sightings[index].keys() - sightings[index - 1].keys()) for index in np.flatnonzero(empty))
    return figures | {"false_tracks": sum(begun)}


def score_boxes(sightings: Sightings, folder: Path, first: int) -> Figures:
    """Of the frames from `first` on. A true box whose last column is 0 is neither demanded nor punished."""
    width, height, _ = format_of(folder)
    demanded, excused = defaultdict(list), defaultdict(list)
    for number, _, x, y, w, h, counts, *_ in np.loadtxt(folder / "gt.txt", delimiter=",", ndmin=2).tolist():
        (demanded if counts else excused)[int(number) - 1].append(Box(x, y, w, h).scaled(1 / width, 1 / height))
    hits = total = 0
    for index in range(max(first, min([*demanded, *excused])), len(sightings)):
        boxes = sightings[index]
        overlaps = {(row, key): true.overlap(boxes[key]) for row, true in enumerate(demanded[index]) for key in boxes}
        matches = {pair: overlap for pair, overlap in overlaps.items() if overlap >= HIT_OVERLAP}
        let_off = {key for key in boxes if any(true.overlap(boxes[key]) > EXCUSED_OVERLAP for true in excused[index])}
        hits += len(assign(matches))
        total += len(demanded[index]) + len(boxes) - len(let_off - {key for _, key in matches})
    return {"box_f1": 2 * hits / total} if total else {}


def measure(trial: Trial) -> Figures:
    if not trial.video.exists():
        write_altered(trial)
    labels = labels_of(trial.folder)[: trial.end]
    sightings, fps = watch(trial, len(labels))
    figures = score_presence(sightings[trial.first :], labels[trial.first :], fps)
    if (trial.folder / "gt.txt").exists():
        figures |= score_boxes(sightings, trial.folder, trial.first + round(FREE_START_S * fps))
    return figures


def summed_up(runs: list[Figures]) -> Figures:
    """Means, but a count for the false tracks."""
    columns = {key: [run[key] for run in runs if key in run] for key in ("missed", "false", "false_tracks", "box_f1")}
    return {
        key: float((sum if key == "false_tracks" else np.mean)(values)) for key, values in columns.items() if values
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("conditions", nargs="*", help=f"any of plain, {', '.join(CONDITIONS)}, late")
    parser.add_argument("--skip", nargs="*", default=(), metavar="WORD", help="leave out clips with this in the name")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the altered clips here, to watch or to reuse")
    args = parser.parse_args()
    if unknown := set(args.conditions) - {"plain", "late", *CONDITIONS}:
        parser.error(f"there is no condition {min(unknown)!r}; --help lists them")
    folders = [path.parent for path in sorted(args.scenes.glob("*/presence.txt"))]
    folders = [folder for folder in folders if not any(word in folder.name for word in args.skip)]
    if not folders or not all((folder / "video.mp4").exists() for folder in folders):
        parser.error(f"{args.scenes} must hold folders, each with video.mp4 and presence.txt in it")
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor(initializer=_one_thread) as pool:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for condition in args.conditions or ["plain"]:
            todo = [trial for folder in folders for trial in trials(folder, condition, scratch)]
            runs = defaultdict(list)
            for trial, figures in zip(todo, tqdm(pool.map(measure, todo), total=len(todo), disable=None), strict=True):
                runs[trial.folder.name].append(figures)
            rows = {name: summed_up(figures) for name, figures in runs.items()}
            print(table(condition, rows | {"all clips": summed_up(list(rows.values()))}))


def _one_thread() -> None:
    cv2.setNumThreads(1)


if __name__ == "__main__":
    main()
