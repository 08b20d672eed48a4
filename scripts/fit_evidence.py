#!/usr/bin/env python3
"""Fit the weights by which a track's cues become evidence, and write them into the package.

    fit_evidence.py CLIPS...                   folders of clips, as for benchmark_scenes.py
    fit_evidence.py CLIPS... --folds FOLDS     also write, for each camera, weights that were fitted without it

The tracker runs on each clip and its altered copies, and on generated scenes, and every measurement of cues is kept.
One in an empty scene is false. Where boxes are known, they say which are true. Elsewhere at least one of a frame's
is. Every camera weighs the same. What the tracker measures depends on its weights, so run this twice after a change.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

import argparse
import json
import pickle
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from lib.augmented import AugmentedRun
from lib.clips import Clip, find_clips
from lib.generated import GeneratedScene
from tqdm import tqdm

from edgetrack import Pipeline
from edgetrack.cameras import open_camera
from edgetrack.picture import Array
from edgetrack.scene.tracking import evidence
from edgetrack.scene.tracking.evidence import EvidenceModel
from edgetrack.settings.detection import Detection

WEIGHTS_FILE = Path(evidence.__file__).with_suffix(".json")
RUNS_PER_CLIP = 8
SENSITIVITIES = (50, 50, 50, 65, 50, 80, 50)  # a higher one turns up more that is false
GENERATED_SCENES, GENERATED_SHARE = 300, 0.35  # and their share of the weight
GENERATED = "generated"
FOLDS = 5
TRUE_OVERLAP, FALSE_SHARE = 0.25, 0.05  # a measured box that is between the two is a piece or a crowd, and is left out
LEAST_BAGS, LEAST_SCENE_BAGS = 400, 12  # a camera, or a generated scene, with fewer weighs less
MISLABELLED_CHANCE = 0.15  # in an occupied scene: that someone was not boxed, or is in none of a frame's measurements
DISPLACED = 1.7  # that cue, at a correlation of 0.84
SWAY_DRIFT = 1.7  # that cue, at 4.5 pixels
HIDDEN_UNITS, MEMBERS = 12, 5  # of each of the fits that are averaged
STEPS, BATCH, RATE, DECAY = 1000, 512, 0.02, 3e-3


class Bag(NamedTuple):
    """Measurements of which at least one is true, or a single false one."""

    cues: Array
    is_true: bool
    is_exact: bool
    camera: str
    is_generated: bool
    run: int


class Job(NamedTuple):
    clip: Clip | None  # of a generated scene, the one whose picture is its backdrop
    seed: int
    is_generated: bool


def collect(job: Job) -> list[Bag]:
    measured, gather = [], evidence.gather_cues

    def note(track, box, observation, *more):
        if (cues := gather(track, box, observation, *more)) is not None:
            measured.append((track.id, box.scaled(*(1 / side for side in observation.framing.size)), cues))
        return cues

    run = GeneratedScene(job.seed, _still(job)) if job.is_generated else AugmentedRun(job.clip, job.seed)
    bag, bags = (
        partial(Bag, camera=job.clip.camera if job.clip else GENERATED, is_generated=job.is_generated, run=job.seed),
        [],
    )
    with patch.object(evidence, "gather_cues", note):
        for frame, step in run.play(Pipeline(Detection(sensitivity=SENSITIVITIES[job.seed % len(SENSITIVITIES)]))):
            truth, parts = run.boxes(frame), []
            for _, box, cues in measured:
                if truth is None:
                    parts.append(cues)
                elif any(box.overlap(true) > TRUE_OVERLAP for true in truth):
                    bags.append(bag(cues[None], True, job.is_generated))
                elif sum(box.shared_area(true) for true in truth) < FALSE_SHARE * box.area:
                    bags.append(bag(cues[None], False, job.is_generated or not truth))
                elif job.is_generated and any(box.shared_area(true) > box.area / 2 for true in run.seated()):
                    parts.append(cues)
            # An object that was not measured this time may be the only true one.
            all_measured = {seen.id for seen in step.state.objects} <= {key for key, _, _ in measured}
            if parts and all_measured and (job.is_generated or run.shows_someone(frame)):
                bags.append(bag(np.array(parts), True, False))
            measured.clear()
    return bags


def _still(job: Job) -> Array | None:
    if job.clip is None:
        return None
    with closing(open_camera(str(job.clip.video), live=False)) as camera:
        return camera.read(1 + job.seed % 2).picture.bgr()


def jobs(clips: list[Clip], round_number: int) -> list[Job]:
    dice = np.random.default_rng(round_number)
    real = [Job(clip, int(seed), False) for clip in clips for seed in dice.integers(2**31, size=RUNS_PER_CLIP)]
    backdrops = [*clips, *[None] * (len(clips) // 2)]
    seeds = range(round_number * GENERATED_SCENES, (round_number + 1) * GENERATED_SCENES)
    return real + [Job(backdrops[dice.integers(len(backdrops))], seed, True) for seed in seeds]


def fit(bags: list[Bag], seed: int = 0) -> EvidenceModel:
    """The mean of a few fits, on cues brought to one scale."""
    bags = [telling for bag in bags if len((telling := _without_displaced(bag)).cues)]
    cues = np.concatenate([bag.cues for bag in bags])
    mean, spread = cues.mean(0), cues.std(0) + 1e-6
    members = [_descend((cues - mean) / spread, bags, np.random.default_rng([seed, n])) for n in range(MEMBERS)]
    direct = np.mean([member.direct for member in members], 0) / spread
    hidden = np.concatenate([member.hidden for member in members]) / spread
    return EvidenceModel(
        direct,
        hidden,
        np.concatenate([member.hidden_bias for member in members]) - hidden @ mean,
        np.concatenate([member.output for member in members]) / MEMBERS,
        np.mean([member.bias for member in members]) - direct @ mean,
    )


def _without_displaced(bag: Bag) -> Bag:
    """Until it has gone farther than a curtain sways, something that sets off looks like one, and must wait."""
    displaced = bag.cues[:, evidence.CUE_NAMES.index("displaced")] > DISPLACED
    displaced &= bag.cues[:, evidence.CUE_NAMES.index("flow_drift")] < SWAY_DRIFT
    return bag._replace(cues=bag.cues[~displaced]) if bag.is_true else bag


def chances(bags: list[Bag]) -> Array:
    """How often each is drawn: true and false alike, and every camera or generated scene alike within those."""
    keys = [(bag.is_true, bag.is_generated, bag.run if bag.is_generated else bag.camera) for bag in bags]
    counts = Counter(keys)
    weights = np.array([1 / max(counts[key], LEAST_SCENE_BAGS if key[1] else LEAST_BAGS) for key in keys])
    kinds = np.array([key[:2] for key in keys])
    for kind in np.unique(kinds, axis=0):
        members = (kinds == kind).all(axis=1)
        weights[members] *= (GENERATED_SHARE if kind[1] else 1 - GENERATED_SHARE) / weights[members].sum()
    return weights / weights.sum()


def _descend(cues: Array, bags: list[Bag], dice: np.random.Generator) -> EvidenceModel:
    """Adam on the log loss. A bag's odds are the sum of its members' odds."""
    sizes = np.array([len(bag.cues) for bag in bags])
    starts, count = sizes.cumsum() - sizes, cues.shape[1]
    is_true = np.array([bag.is_true for bag in bags])
    floors = np.array([0.01 if bag.is_exact else MISLABELLED_CHANCE for bag in bags])
    model = EvidenceModel(
        np.zeros(count),
        dice.normal(0, 0.15, (HIDDEN_UNITS, count)),
        np.zeros(HIDDEN_UNITS),
        dice.normal(0, 0.3, HIDDEN_UNITS),
        np.zeros(()),
    )
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in model]
    for step, batch in enumerate(dice.choice(len(bags), (STEPS, BATCH), p=chances(bags))):
        owner = np.repeat(np.arange(BATCH), sizes[batch])
        x = cues[starts[batch][owner] + np.arange(len(owner)) - (sizes[batch].cumsum() - sizes[batch])[owner]]
        units = np.tanh(x @ model.hidden.T + model.hidden_bias)
        odds = np.exp((x @ model.direct + units @ model.output + model.bias).clip(-20, 20))
        total = np.bincount(owner, odds)
        chance = total / (1 + total)
        right = np.where(is_true[batch], chance, 1 - chance)
        slope = (chance - is_true[batch]) * right / (right + floors[batch])
        error = slope[owner] * odds / total[owner] / BATCH
        back = error[:, None] * model.output * (1 - units**2)
        gradients = (
            error @ x + DECAY * model.direct,
            back.T @ x + DECAY * model.hidden,
            back.sum(0),
            error @ units + DECAY * model.output,
            error.sum(),
        )
        for part, gradient, (first, second) in zip(model, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            part -= RATE * (1 - step / STEPS) * first / (np.sqrt(second) + 1e-8)
    return model


def write(model: EvidenceModel, path: Path) -> None:
    stored = {"cues": evidence.CUE_NAMES} | {name: np.round(part, 4).tolist() for name, part in model._asdict().items()}
    path.write_text("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in stored.items()) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--folds", type=Path, metavar="FOLDER", help=f"for --left-out: {FOLDS} fits, by camera")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep copies and measurements here, and add to them"
    )
    args = parser.parse_args()
    clips = [clip for folder in args.clips for clip in find_clips(folder)]
    if not clips:
        parser.error("there is no folder with video.mp4 and presence.txt in it")
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor() as pool:
        scratch = args.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        number = len(list(scratch.glob("*.cues")))
        todo = jobs(clips, number)
        new = [
            tuple(bag)
            for bags in tqdm(pool.map(collect, todo, chunksize=RUNS_PER_CLIP), total=len(todo), disable=None)
            for bag in bags
        ]
        (scratch / f"{number}.cues").write_bytes(pickle.dumps(new))
        bags = [Bag(*bag) for path in sorted(scratch.glob("*.cues")) for bag in pickle.loads(path.read_bytes())]
    write(fit(bags), WEIGHTS_FILE)
    if args.folds:
        args.folds.mkdir(parents=True, exist_ok=True)
        cameras = sorted({clip.camera for clip in clips})
        for left_out in (cameras[fold::FOLDS] for fold in range(FOLDS)):
            model = fit([bag for bag in bags if bag.camera not in left_out])
            for camera in left_out:
                write(model, args.folds / f"{camera}.json")


if __name__ == "__main__":
    main()
