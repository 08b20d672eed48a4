import copy
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.detector import load_detector
from edgetrack.detector.network import Detector
from edgetrack.errors import InputError
from edgetrack.settings.schema import Settings
from tests.detector.networks import CHAIR, Graph, write_ultralytics, write_yolox

RED, GREEN, BLUE = (0, 0, 255), (0, 255, 0), (255, 0, 0)
TRIANGLE = {"points": [[0, 0], [1, 0], [0.5, 1]]}


def image(side, *patches):
    drawn = np.zeros((side, side, 3), np.uint8)
    for colour, x, y, length in patches:
        drawn[y : y + length, x : x + length] = colour
    return drawn


def told(sightings):
    return sorted((seen.label, seen.detail, *map(round, seen.box), round(seen.score, 1)) for seen in sightings)


@pytest.mark.parametrize(
    ("write", "side"),
    [(write_yolox, 160), (write_yolox, 256), (lambda path: write_ultralytics(path, (160, 160)), 160)],
)
def test_either_layout_gives_labelled_boxes(tmp_path, write, side):
    detector = Detector(write(tmp_path / "tiny.onnx"))
    assert detector.detect(image(side)) == []
    assert told(detector.detect(image(side, (RED, 32, 96, 32), (GREEN, 128, 0, 32), (BLUE, 0, 32, 32)))) == [
        ("animal", "dog", 128, 0, 32, 32, 0.9),
        ("person", "person", 32, 96, 32, 32, 0.9),
        ("vehicle", "car", 0, 32, 32, 32, 0.9),
    ]


@pytest.mark.parametrize("size", [(320, 320), (448, 320)])
def test_a_model_of_fixed_size_gives_boxes_in_the_images_pixels(tmp_path, size, capfd):
    detector = Detector(write_ultralytics(tmp_path / "tiny.onnx", size))
    best = detector.detect(image(160, (RED, 48, 96, 16)))[0]
    assert (detector.fixed_size, best.label, best.box) == (size, "person", (48, 96, 16, 16))
    assert capfd.readouterr().err == ""


def test_an_image_larger_than_a_fixed_size_is_shrunk_to_it(tmp_path):
    detector = Detector(write_ultralytics(tmp_path / "tiny.onnx", (160, 160)))
    assert detector.detect(image(320, (RED, 64, 128, 64)))[0].box == (64, 128, 64, 64)


def test_faint_scores_and_other_classes_are_left_out(tmp_path):
    detector = Detector(write_yolox(tmp_path / "tiny.onnx", red=CHAIR))
    found = detector.detect(image(160, (RED, 0, 0, 32), ((0, 40, 0), 64, 0, 32), ((20, 0, 0), 128, 0, 32)))
    assert [seen.detail for seen in found] == ["dog"]


def test_a_models_own_class_names_are_used(tmp_path):
    detector = Detector(write_ultralytics(tmp_path / "tiny.onnx", names=["Fox", "it's", "person"], rgb=(0, 1, 2)))
    assert detector.labels == ("person", "animal")
    assert {seen.detail for seen in detector.detect(image(160, (RED, 0, 0, 16), (GREEN, 64, 0, 16)))} == {"fox"}


def test_it_pickles_and_copies(tmp_path):
    detector, picture = Detector(write_yolox(tmp_path / "tiny.onnx")), image(160, (RED, 32, 32, 32))
    for twin in (pickle.loads(pickle.dumps(detector)), copy.deepcopy(detector)):
        assert twin.detect(picture) == detector.detect(picture) != []


def write_classifier(path):
    graph = Graph()
    graph.write(path, (224, 224), graph.add("GlobalAveragePool", "images"))


def write_unknown_layer(path):
    graph = Graph()
    graph.write(path, (224, 224), graph.add("Nonesuch", "images"))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "Is a directory"),
        (lambda path: path.touch(), "not an ONNX model"),
        (lambda path: path.write_text("<!DOCTYPE html><title>Not found</title>"), "not an ONNX model"),
        (lambda path: path.write_bytes(write_yolox(path).read_bytes()[:2000]), "cut short"),
        (write_classifier, "where YOLOX gives"),
        (write_unknown_layer, "OpenCV .* cannot run"),
        (lambda path: write_yolox(path, classes=3), "3 classes"),
        (lambda path: write_yolox(path, gain=5), "scores are not from 0 to 1"),
        (lambda path: write_yolox(path, offset=400), "already in pixels"),
        (lambda path: write_ultralytics(path, names=["a", "b", "c"], rgb=(0, 1, 2)), "none of its classes"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, write, cause):
    write(tmp_path / "bad.onnx")
    with pytest.raises(InputError, match=cause) as caught:
        load_detector(Settings(detector={"model": tmp_path / "bad.onnx"}))
    assert "bad.onnx" in str(caught.value)


@given(st.binary(max_size=60))
def test_any_bytes_are_refused_cleanly(tmp_path, content):
    (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(InputError):
        Detector(tmp_path / "bad.onnx")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detection": {"labels": ["person"]}}, "detection.labels counts only person.*`edgetrack model`"),
        ({"zones": {"a b": TRIANGLE | {"labels": ["vehicle"]}}}, 'zones."a b".labels'),
        ({"lines": {"a": {"points": [[0, 0], [1, 1]], "labels": ["animal"]}}, "detector": {"enabled": False}}, "false"),
    ],
)
def test_a_filter_that_can_never_match_is_refused(tmp_path, monkeypatch, settings, message):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert load_detector(Settings(detection={"labels": ["person", "unknown"]})) is None
    with pytest.raises(InputError, match=message):
        load_detector(Settings(**settings))


def test_so_is_one_that_the_model_cannot_match(tmp_path):
    model = write_ultralytics(tmp_path / "tiny.onnx", names=["cat", "dog", "fox"], rgb=(0, 1, 2))
    with pytest.raises(InputError, match="knows only animal"):
        load_detector(Settings(detector={"model": model}, detection={"labels": ["person"]}))


def test_the_default_model_finds_real_people(shared):
    detector = Detector(shared / "models/yolox_nano.onnx")
    scene = shared / "footage/scenes/pets09-s2l1"
    frame = cv2.VideoCapture(str(scene / "video.mp4")).read()[1]
    x, y, w, h = np.loadtxt(scene / "gt.txt", delimiter=",", max_rows=1)[2:6]
    side = round(1.6 * h)
    crop = cv2.resize(cv2.getRectSubPix(frame, (side, side), (x + w / 2, y + h / 2)), (160, 160))
    best = detector.detect(crop)[0]
    assert (best.label, detector.fixed_size) == ("person", None)
    assert best.box.overlap(best.box.around(80, 80, w * 160 / side, h * 160 / side)) > 0.5
