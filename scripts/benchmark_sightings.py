#!/usr/bin/env python3
"""MOTA and IDF1 of `Pipeline.step(frame, sightings)` beside ByteTrack's, on the very same boxes.

    benchmark_sightings.py MODEL CLIP...

The boxes are the model's on every whole frame. Each CLIP is a folder as for benchmark_scenes.py, whose `gt.txt` has
ids. ByteTrack comes from `pip install trackers`.
"""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np
from benchmark_scenes import show
from lib.clips import Clip
from lib.scoring import Reported, score
from supervision import Detections
from trackers import ByteTrackTracker

from edgetrack import Box, Frame, Pipeline, Sighting
from edgetrack.cameras import open_camera
from edgetrack.detector.network import PADDING, Detector

SIDE_PX = 416


def detect(detector: Detector, frame: Frame) -> list[Sighting]:
    picture = frame.picture
    zoom = SIDE_PX / max(picture.width, picture.height)
    image = np.full((SIDE_PX, SIDE_PX, 3), PADDING, np.uint8)
    columns, rows = round(picture.width * zoom), round(picture.height * zoom)
    image[:rows, :columns] = picture.bgr((columns, rows))
    people = (seen for seen in detector.detect(image) if seen.label == "person")
    return [Sighting(seen.box.scaled(1 / zoom, 1 / zoom), seen.score, seen.label) for seen in people]


def compare(detector: Detector, clip: Clip) -> dict[str, Reported]:
    pipeline, scale = Pipeline(), (1 / clip.width, 1 / clip.height)
    peer = ByteTrackTracker(frame_rate=clip.fps, track_activation_threshold=0.5, high_conf_det_threshold=0.4)
    ours, theirs = [], []
    with closing(open_camera(str(clip.video), live=False)) as camera:
        while frame := camera.read(0):
            sightings = detect(detector, frame)
            objects = pipeline.step(frame, sightings).state.objects
            ours.append({seen.id: (seen.box.scaled(*scale), None) for seen in objects})
            boxes = np.array([seen.box for seen in sightings]).reshape(-1, 4)
            corners, scores = np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], np.array([s.score for s in sightings])
            tracked = peer.update(Detections(corners, confidence=scores))
            pairs = zip(tracked.tracker_id.tolist(), tracked.xyxy.tolist(), strict=True)
            theirs.append({k: (Box(x, y, u - x, v - y).scaled(*scale), None) for k, (x, y, u, v) in pairs if k >= 0})
    return {"edgetrack": ours, "ByteTrack": theirs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Detector)
    parser.add_argument("clips", type=Path, nargs="+")
    args = parser.parse_args()
    for clip in map(Clip, args.clips):
        figures = {name: score(reported, clip, 0) for name, reported in compare(args.model, clip).items()}
        show(clip.name, {name: {key: row[key] for key in ("mota", "idf1")} for name, row in figures.items()})


if __name__ == "__main__":
    main()
