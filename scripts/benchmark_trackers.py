#!/usr/bin/env python3
"""Measure trackers' accuracy and cost on OTB-style clips.

    benchmark_trackers.py CLIPS                          all of edgetrack's trackers
    benchmark_trackers.py CLIPS auto opencv:CSRT         beside OpenCV's, which need its contrib build
    benchmark_trackers.py CLIPS auto --variant turning   on the same clips, made harder

CLIPS holds a folder for each clip. A clip is `video.*` or images (in `img/`, if that exists), and a line for each
frame in `groundtruth_rect.txt` (OTB's: x, y, w, h from 1) or `groundtruth.txt` (from 0, or a polygon's corners).
`nan` marks a frame without the target, and zeros one without a label.
"""

import os

# Times are for one thread, and numpy reads these as it loads.
if __name__ == "__main__":
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from tqdm import tqdm

from edgetrack import Box, create_tracker
from edgetrack.picture import Array
from edgetrack.trackers import TRACKER_NAMES

Figures = dict[str, float]

FIRST_PIXEL = {"groundtruth_rect.txt": 1, "groundtruth.txt": 0}
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp"}
HIT_OVERLAP = 0.25
PRECISE_PX = 20

VARIANTS = ("fast", "turning", "stretching", "faint")
VARIANT_FRAMES = 100
FAST_STRIDE = 3
TURN_DEGREES = 4  # a frame
STRETCH, STRETCH_FRAMES = 1.4, 80  # the most that one side grows and the other shrinks; the period
FAINT_SIDE_PX, FAINT_CONTRAST, FAINT_NOISE = 15, 0.3, 3


def truth_files(folder: Path) -> list[Path]:
    return [folder / name for name in FIRST_PIXEL if (folder / name).is_file()]


def read_clip(folder: Path) -> tuple[list[Array], Array]:
    """BGR frames, and x, y, w, h for each."""
    path = truth_files(folder)[0]
    truth = np.loadtxt(path.read_text("utf-8-sig").replace(",", " ").splitlines(), ndmin=2)
    if truth.shape[1] > 4:
        corners = truth.reshape(len(truth), -1, 2)
        truth = np.hstack([corners.min(1), corners.max(1) - corners.min(1)])
    truth[:, :2] -= FIRST_PIXEL[path.name]
    if videos := sorted(folder.glob("video.*")):
        with av.open(str(videos[0])) as container:
            frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    else:
        files = (folder / "img" if (folder / "img").is_dir() else folder).iterdir()
        images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
        frames = [cv2.imread(str(file)) for file in sorted(images, key=lambda file: (len(file.name), file.name))]
    if len(frames) != len(truth) or len(frames) < 2:
        raise ValueError(
            f"it has {len(frames)} frames and {len(truth)} boxes: give one box for each of 2 or more frames"
        )
    return frames, truth


def make_harder(variant: str, frames: list[Array], truth: Array) -> tuple[list[Array], Array]:
    """Part of a clip, from a labelled frame in its second half: sped up, turning, stretching, or small and faint."""
    labelled = np.flatnonzero(truth[:, 2] > 0)
    start = labelled[len(labelled) // 2]
    chosen = np.arange(start, len(frames), FAST_STRIDE if variant == "fast" else 1)[:VARIANT_FRAMES]
    random, images, boxes = np.random.default_rng(0), [], []
    box = first = Box(*truth[start])
    for count, index in enumerate(chosen):
        image, is_labelled = frames[index], truth[index, 2] > 0
        box = Box(*truth[index]) if is_labelled else box
        warp, size = np.eye(2, 3), image.shape[1::-1]
        if variant == "turning":
            warp = cv2.getRotationMatrix2D(box.centre, TURN_DEGREES * count, 1)
        elif variant == "stretching":
            factors = STRETCH ** (np.array([1, -1]) * np.sin(2 * np.pi * count / STRETCH_FRAMES))
            warp = np.c_[np.diag(factors), (1 - factors) * box.centre]
        if variant == "faint":
            zoom = min(FAINT_SIDE_PX / first.area**0.5, 1)
            warp, image = warp * zoom, cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            image = cv2.convertScaleAbs(image * FAINT_CONTRAST + random.normal(64, FAINT_NOISE, (*image.shape[:2], 1)))
        else:
            image = cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REPLICATE)
        sides = np.hypot(*(warp[:, :2] * (box.w, box.h)).T)  # of the box round the target's ellipse
        images.append(image)
        boxes.append(Box.around(*warp @ (*box.centre, 1), *sides) if is_labelled else truth[index])
    return images, np.array(boxes)


def make_tracker(contender: str) -> Any:
    family, _, name = contender.rpartition(":")
    if family != "opencv":
        return create_tracker(name)
    if create := getattr(cv2, f"Tracker{name}_create", None):
        return create()
    if create := getattr(getattr(cv2, "legacy", None), f"Tracker{name}_create", None):
        return cv2.legacy.upgradeTrackingAPI(create())
    raise ValueError(f"this OpenCV has no tracker {name!r}: check the name, and install opencv-contrib-python-headless")


def measure(contender: str, frames: list[Array], truth: Array) -> Figures:
    """One run from the first box, with no restart. The last box stands while the tracker says lost."""
    tracker = make_tracker(contender)
    tracker.init(frames[0], tuple(round(value) for value in truth[0]))
    started = time.process_time()
    answers = [tracker.update(frame) for frame in frames[1:]]
    seconds = time.process_time() - started
    boxes = [Box(*truth[0])]
    for found, box in answers:
        boxes.append(Box(*box) if found else boxes[-1])
    reported = np.array([True, *(found for found, _ in answers)])
    visible, absent = truth[:, 2] > 0, np.isnan(truth[:, 2])
    pairs = [(box, Box(*true)) for box, true in zip(boxes, truth, strict=True) if true[2] > 0]
    overlaps = np.array([box.overlap(true) for box, true in pairs])
    errors = np.array([np.hypot(*np.subtract(box.centre, true.centre)) for box, true in pairs])
    hits = (reported[visible] & (overlaps > HIT_OVERLAP)).sum()
    return {
        "auc": float((overlaps[:, None] > np.linspace(0, 1, 21)).mean()),
        "precision": float((errors <= PRECISE_PX).mean()),
        "f_score": float(2 * hits / ((reported & (visible | absent)).sum() + visible.sum())),
        "centre_error": float(errors.mean()),
        "ms": 1000 * seconds / len(answers),
    }


def mean_figures(runs: list[Figures]) -> Figures:
    return {key: round(float(np.mean([run[key] for run in runs])), 3) for key in runs[0]}


def table(title: str, rows: dict[str, Figures]) -> str:
    width = max(map(len, rows))
    lines = (f"  {name:{width}}" + "".join(f"  {k} {v:.3f}" for k, v in row.items()) for name, row in rows.items())
    return "\n".join([title, *lines])


def plot(totals: dict[str, Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 5), layout="constrained")
    axes = figure.subplots()
    for label, marker, colour in (("edgetrack", "o", "#0b6e99"), ("OpenCV", "s", "#b5541c")):
        rows = {name: row for name, row in totals.items() if name.startswith("opencv:") == (label == "OpenCV")}
        points = [(row["ms"], row["auc"]) for row in rows.values()]
        if points:
            axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, label=label, zorder=2)
        for (ms, auc), name in zip(points, rows, strict=True):
            crowded = any(0.8 < x / ms < 1.25 and 0 < y - auc < 0.05 for x, y in points)  # by a point just above
            point, offset = (ms, auc), (0, -14 if crowded else 7)
            axes.annotate(name.split(":")[-1], point, offset, textcoords="offset points", ha="center", color=colour)
    axes.set(xscale="log", xlabel="CPU time for one frame (ms)", ylabel="Accuracy (success AUC)", ylim=(0.2, 0.8))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("contenders", nargs="*", default=TRACKER_NAMES)
    parser.add_argument("--only", default="", help="comma-separated parts of clips' names")
    parser.add_argument("--variant", choices=VARIANTS, help=f"{VARIANT_FRAMES} frames of each clip, made harder")
    parser.add_argument("--json", action="store_true", help="print only the means over all clips, as JSON")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="draw accuracy against cost; needs matplotlib")
    args = parser.parse_args()
    folders = [path for path in sorted(args.clips.glob("*")) if truth_files(path)]
    folders = [path for path in folders if any(word in path.name for word in args.only.split(","))]
    if not folders:
        parser.error(f"{args.clips} has no matching folder with {' or '.join(FIRST_PIXEL)} in it")
    cv2.setNumThreads(1)
    runs: dict[str, list[Figures]] = {contender: [] for contender in args.contenders}
    for folder in tqdm(folders, unit="clip", disable=None, leave=False):
        try:
            clip = read_clip(folder)
            if args.variant:
                clip = make_harder(args.variant, *clip)
            for contender, figures in runs.items():
                figures.append(measure(contender, *clip))
        except (ValueError, av.FFmpegError) as error:
            parser.exit(2, f"{folder}: {error}\n")
        if not args.json:
            tqdm.write(table(folder.name, {name: figures[-1] for name, figures in runs.items()}), sys.stdout)
    totals = {name: mean_figures(figures) for name, figures in runs.items()}
    print(json.dumps(totals, indent=2) if args.json else table("mean of all clips", totals))
    if args.plot:
        plot(totals, args.plot)


if __name__ == "__main__":
    main()
