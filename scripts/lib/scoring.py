"""Presence, label and identity figures, from what was reported on each frame of a labelled clip."""

from collections import Counter

import numpy as np

from edgetrack import Box
from edgetrack.picture import Array
from edgetrack.scene.tracking.assignment import assign

from .clips import Clip

Figures = dict[str, float]
Reported = list[dict[int, tuple[Box, str | None]]]  # for each frame, by id: the box in 0..1 and the label

FREE_START_S, FREE_ARRIVAL_S, FREE_DEPARTURE_S = 2, 1, 2
LEAST_SCORED_S = 3  # so that a few frames cannot make a large share
RETURN_S = 2  # an id that was away for longer is a new track
FAILED_SHARE = 0.25
HIT_OVERLAP, MOT_OVERLAP, EXCUSED_OVERLAP = 0.3, 0.5, 0.1
COUNTS = ("false_tracks", "failed_clips")  # summed over clips, where the rest are means


def score(reported: Reported, clip: Clip, first: int) -> Figures:
    """`reported` starts at the clip's frame 0, and the run began at `first`."""
    figures = _score_presence(reported, clip, first)
    figures["failed_clips"] = max(figures.get("missed", 0), figures.get("false", 0)) > FAILED_SHARE
    if clip.about.get("objects") and not first:
        figures["id_error"] = abs(len(set().union(*reported)) / clip.about["objects"] - 1)
    boxed = [index for index in clip.truth if first <= index < len(reported)]
    if settled := [index for index in boxed if index >= first + FREE_START_S * clip.fps]:
        figures |= _score_boxes(reported, clip, settled)
    if any(key > 0 for index in boxed for key, _, _ in clip.truth[index]):
        figures |= _score_identities(reported, clip, boxed)
    return {name: float(value) for name, value in figures.items()}


def _score_presence(reported: Reported, clip: Clip, first: int) -> Figures:
    count, fps = len(reported), clip.fps
    labels, settled = clip.presence[:count], np.arange(count) >= first + FREE_START_S * fps

    def lately(flags: Array, seconds: float) -> Array:
        return np.convolve(flags, np.ones(round(seconds * fps) + 1))[:count] > 0

    occupied = settled & ~lately(labels != "1", FREE_ARRIVAL_S)
    empty = settled & ~lately(labels != "0", FREE_DEPARTURE_S)
    boxed = np.array([bool(objects) for objects in reported])
    shares = {"missed": (occupied, ~boxed), "false": (empty, boxed)}
    if "spans" in clip.about:
        there, seconds = np.zeros(count, bool), np.arange(count) / fps
        for start, end in clip.about["spans"].get("person", []):
            there |= (start <= seconds) & (seconds <= end)
        named = np.array([any(label == "person" for _, label in objects.values()) for objects in reported])
        nobody = settled & ~lately(there | (labels == "?"), FREE_DEPARTURE_S) & ~lately(there[::-1], 1)[::-1]
        shares |= {"person_missed": (occupied & ~lately(~there, 1), ~named), "person_false": (nobody, named)}
    figures = {
        name: (scored & wrong).sum() / max(scored.sum(), LEAST_SCORED_S * fps)
        for name, (scored, wrong) in shares.items()
        if scored.any()
    }
    last_seen, figures["false_tracks"] = {}, 0
    for index, objects in enumerate(reported):
        for key in objects:
            figures["false_tracks"] += int(empty[index] and index - last_seen.get(key, -np.inf) > RETURN_S * fps)
            last_seen[key] = index
    return figures


def _compare(reported: Reported, clip: Clip, index: int, least: float) -> tuple[list[int], int, dict]:
    """The demanded ids, how many reported boxes count, and the overlap of each (row, reported id) that may match."""
    demanded = [(key, box) for key, box, counts in clip.truth[index] if counts]
    excused = [box for _, box, counts in clip.truth[index] if not counts]
    boxes = {key: box for key, (box, _) in reported[index].items()}
    overlaps = {(row, key): true.overlap(boxes[key]) for row, (_, true) in enumerate(demanded) for key in boxes}
    matches = {pair: overlap for pair, overlap in overlaps.items() if overlap >= least}
    let_off = {key for key in boxes if any(true.overlap(boxes[key]) > EXCUSED_OVERLAP for true in excused)}
    return [key for key, _ in demanded], len(boxes) - len(let_off - {key for _, key in matches}), matches


def _score_boxes(reported: Reported, clip: Clip, frames: list[int]) -> Figures:
    hits = total = 0
    for index in frames:
        demanded, counted, matches = _compare(reported, clip, index, HIT_OVERLAP)
        hits, total = hits + len(assign(matches)), total + len(demanded) + counted
    return {"box_f1": 2 * hits / total} if total else {}


def _score_identities(reported: Reported, clip: Clip, frames: list[int]) -> Figures:
    """CLEAR MOT's accuracy (Bernardin and Stiefelhagen 2008) and IDF1 (Ristani et al. 2016)."""
    partner, together = {}, Counter()
    truths = boxes = errors = 0
    for index in frames:
        demanded, counted, matches = _compare(reported, clip, index, MOT_OVERLAP)
        together.update((demanded[row], key) for row, key in matches)
        # A pair that still overlaps is kept, whatever else there is.
        pairs = assign(
            {(row, key): iou + 100 * (partner.get(demanded[row]) == key) for (row, key), iou in matches.items()}
        )
        switches = sum(partner.get(demanded[row], key) != key for row, key in pairs.items())
        partner |= {demanded[row]: key for row, key in pairs.items()}
        truths, boxes = truths + len(demanded), boxes + counted
        errors += len(demanded) + counted - 2 * len(pairs) + switches
    identified = sum(together[pair] for pair in assign(together).items())
    return {"mota": 1 - errors / truths, "idf1": 2 * identified / (truths + boxes)}


def combined(runs: list[Figures], summed: tuple[str, ...] = ()) -> Figures:
    names = dict.fromkeys(name for run in runs for name in run)
    return {name: float((sum if name in summed else np.mean)([r[name] for r in runs if name in r])) for name in names}
