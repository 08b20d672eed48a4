#!/usr/bin/env python3
"""Measure presence, labels and identity on labelled clips from fixed cameras.

    benchmark_scenes.py CLIPS                     as they are, mirrored, encoded again and at 5 fps, and the mean
    benchmark_scenes.py CLIPS night late          at night, and started in the middle of the action
    benchmark_scenes.py CLIPS --left-out FOLDS    each clip with the weights that were fitted without its camera

CLIPS holds a folder for each clip, with `video.mp4` and `presence.txt`: a character for each frame, 1 if someone is
there, 0 if not, ? if unsure. `gt.txt`, if it is there, has boxes in MOTChallenge form. `about.json`, if it is there,
may give the number of `objects`, and as `spans` the seconds between which a `person` is in view. It needs ffmpeg.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

import argparse
import json
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from lib.clips import VARIANTS, Trial, find_clips, trials
from lib.conditions import CONDITIONS
from lib.scoring import COUNTS, Figures, Reported, combined, score
from tqdm import tqdm

from edgetrack import Pipeline
from edgetrack.settings.detection import Detection

BOX_STANDS_S = 0.5


def measure(trial: Trial, args: argparse.Namespace) -> Figures:
    clip = trial.clip
    if args.left_out:
        from edgetrack.scene.tracking import evidence

        evidence.MODEL = evidence.EvidenceModel.read(args.left_out / f"{clip.camera}.json")
    detector = None
    if args.model:
        from edgetrack.detector.network import Detector

        detector = Detector(args.model)
    pipeline = Pipeline(
        Detection() if args.trackers is None else Detection(trackers=args.trackers),
        detector=detector,
    )
    count, stands = len(clip.presence[: trial.end]), int(BOX_STANDS_S * clip.fps) + 1
    reported: Reported = [{} for _ in range(count)]
    began = time.process_time()
    for frame, (_, state, _) in trial.play(pipeline):
        scale = 1 / state.width, 1 / state.height
        objects = {seen.id: (trial.unmirrored(seen.box.scaled(*scale)), seen.label) for seen in state.objects}
        reported[frame.index : frame.index + stands] = [objects] * stands
    seconds = time.process_time() - began
    figures = score(reported[:count], clip, trial.first) | {"cpu_seconds": seconds}
    return {name: value for name, value in figures.items() if args.model or not name.startswith("person")}


def show(title: str, rows: dict[str, Figures]) -> None:
    print(title)
    for name, figures in rows.items():
        print(f"  {name:26}", "  ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


def main() -> None:
    known = (*VARIANTS, *CONDITIONS, "late")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("variants", nargs="*", help=f"any of {', '.join(known)}")
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="only clips with this in the name")
    parser.add_argument("--skip", nargs="+", default=(), metavar="WORD", help="leave out clips with this in the name")
    parser.add_argument("--model", type=Path, metavar="FILE", help="run with this detector")
    parser.add_argument("--trackers", nargs="*", metavar="NAME", help="the cascade's stages; name none for no cascade")
    parser.add_argument("--left-out", type=Path, metavar="FOLDS", help="a folder written by fit_evidence.py --folds")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the encoded copies here, to use them again")
    parser.add_argument("--json", action="store_true", help="print only the mean of the totals, as JSON")
    args = parser.parse_args()
    if unknown := set(args.variants) - set(known):
        parser.error(f"there is no variant {min(unknown)!r}; --help lists them")
    clips = [
        clip
        for clip in find_clips(args.clips)
        if any(word in clip.name for word in args.only) and not any(word in clip.name for word in args.skip)
    ]
    if not clips:
        parser.error(f"{args.clips} must hold folders, each with video.mp4 and presence.txt in it")
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor() as pool:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        todo = [trial for variant in args.variants or VARIANTS for c in clips for trial in trials(c, variant, scratch)]
        results = tqdm(pool.map(partial(measure, args=args), todo), total=len(todo), disable=None)
        runs = defaultdict(lambda: defaultdict(list))
        for trial, figures in zip(todo, results, strict=True):
            runs[trial.variant][trial.clip.name].append(figures)
    by_variant = {variant: {name: combined(f) for name, f in rows.items()} for variant, rows in runs.items()}
    totals = {variant: combined(list(rows.values()), COUNTS) for variant, rows in by_variant.items()}
    mean = combined(list(totals.values()))
    if args.json:
        print(json.dumps(mean))
        return
    by_clip = {clip.name: [rows[clip.name] for rows in by_variant.values() if clip.name in rows] for clip in clips}
    show("Each clip, over the variants", {name: combined(figures) for name, figures in by_clip.items()})
    show("All clips", totals | {"mean": mean})


if __name__ == "__main__":
    main()
