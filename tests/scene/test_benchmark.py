"""The benchmark of presence, on a generated clip with known labels."""

import re
import subprocess
import sys

import av

from edgetrack.outputs.video import Encoder
from scripts.lib.sprites import HEIGHT, RED, WIDTH, Actor, person
from tests.harness import CHECKOUT
from tests.scene.stage import Stage

FPS, FRAMES = 10, 160


def benchmark(*arguments):
    command = [sys.executable, CHECKOUT / "scripts/benchmark_scenes.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def totals(*arguments):
    lines = benchmark(*arguments).stdout.partition("All clips\n")[2].splitlines()[:-1]
    return [{key: float(value) for key, value in re.findall(r"(\w+) (-?\d\S*)", line)} for line in lines]


def test_it_scores_true_labels_well_and_false_ones_badly(tmp_path):
    walker, folder = Actor(person(RED), [(3, -30, 110), (11, 320, 110)]), tmp_path / "walk"
    folder.mkdir()
    with av.open(str(folder / "video.mp4"), "w") as container:
        encoder, stage = Encoder(container, (WIDTH, HEIGHT), FPS), Stage([walker])
        for index in range(FRAMES):
            encoder.write(stage.image(index / FPS), index / FPS)
        encoder.finish()
    (folder / "presence.txt").write_text("0" * 31 + "1" * 79 + "0" * 50)
    rows = ((index + 1, 1, *walker.box(index / FPS), 1) for index in range(31, 110))
    (folder / "gt.txt").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    plain, mirrored, late = totals(tmp_path, "plain", "mirror", "late")
    for figures in (plain, mirrored, late):
        assert (figures["missed"], figures["false"], figures["false_tracks"]) == (0, 0, 0)
        assert figures["box_f1"] > 0.85
    assert min(plain["mota"], plain["idf1"]) > 0.7

    (folder / "presence.txt").write_text("0" * 110 + "1" * 50)
    [figures] = totals(tmp_path, "plain")
    assert (figures["missed"], figures["false_tracks"]) == (1, 1)
    assert figures["false"] > 0.7


def test_it_names_an_unknown_variant_and_a_folder_without_clips(tmp_path):
    for arguments, cause in (([tmp_path, "fog"], "no variant 'fog'"), ([tmp_path], "must hold folders")):
        refused = benchmark(*arguments)
        assert refused.returncode == 2
        assert cause in refused.stderr
