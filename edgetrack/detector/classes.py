"""Which of a model's classes are people, animals and vehicles."""

from collections.abc import Sequence

from edgetrack.sighting import Label

COCO_CLASS_COUNT = 80
COCO_ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
COCO_VEHICLES = {1: "bicycle", 2: "car", 3: "motorcycle", 5: "bus", 7: "truck"}
COCO_NAMES = {0: "person"} | COCO_VEHICLES | dict(enumerate(COCO_ANIMALS, 14))  # by index; only those that we report

# COCO's names, and those that models made for gardens, trails and roads add.
NAMES_OF: dict[Label, tuple[str, ...]] = {
    "person": ("person", "people", "pedestrian", "human"),
    "animal": (*COCO_ANIMALS, "animal", "badger", "boar", "coyote", "deer", "fox", "rabbit", "raccoon", "squirrel"),
    "vehicle": (*COCO_VEHICLES.values(), "vehicle", "motorbike", "van"),
}
LABEL_OF = {name: label for label, names in NAMES_OF.items() for name in names}


def wanted_classes(names: Sequence[str], count: int) -> dict[int, str]:
    """The name of each class that has a label, by index. A model that names none of its `count` must have COCO's."""
    if not names:
        if count != COCO_CLASS_COUNT:
            raise ValueError(f"it has {count} classes, not COCO's {COCO_CLASS_COUNT}, and does not name them")
        return COCO_NAMES
    if len(names) != count:
        raise ValueError(f"it names {len(names)} classes but gives {count} scores, so it is no plain detector")
    wanted = {index: name.lower() for index, name in enumerate(names) if name.lower() in LABEL_OF}
    if not wanted:
        raise ValueError(f"none of its classes is one of {', '.join(LABEL_OF)}")
    return wanted
