"""The settings in force: the configured ones, and what was changed at run time."""

import logging
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from edgetrack.detector import check_labels
from edgetrack.settings.changes import differences, hidden_values, with_changes
from edgetrack.settings.load import Sources
from edgetrack.settings.shapes import Shapes
from edgetrack.sighting import Label

log = logging.getLogger(__name__)


class Configuration:
    def __init__(self, sources: Sources, changes: Mapping[str, Any], labels: Collection[Label]) -> None:
        """`labels` are those that objects can get. Raises `InputError` for bad `sources`."""
        self.sources, self.labels, self.configured = sources, labels, sources.settings()
        check_labels(self.configured, labels)
        self.settings, fitting, self._notes = with_changes(sources, changes, partial(check_labels, possible=labels))
        self.shapes = self.settings.shapes
        self.changes = dict(changes)  # a shape that clashes is kept, in case the config file makes way for it
        self._fitting = fitting
        self._warned: set[str] = set()

    def set_sensitivity(self, value: float) -> None:
        detection = self.settings.detection.model_copy(update={"sensitivity": value})
        self.settings = self.settings.model_copy(update={"detection": detection})
        self._note_changes(["detection"])

    def set_shapes(self, shapes: Shapes) -> None:
        """Raises `InputError`, and changes nothing, for a filter that can never match."""
        settings = self.settings.model_copy(update=dict(shapes))
        check_labels(settings, self.labels)
        self.settings, self.shapes = settings, shapes
        self._note_changes(Shapes.model_fields)

    def warn(self) -> None:
        """Of what is not as the user wrote it, each once."""
        sentences = {*self._notes, *(hidden_values(self.sources, self._fitting) if self._fitting else ())}
        for sentence in sorted(sentences - self._warned):
            log.warning("%s", sentence)
        self._warned = sentences

    def _note_changes(self, sections: Collection[str]) -> None:
        self._fitting = differences(self.configured, self.settings.detection.sensitivity, self.shapes)
        kept = {section: values for section, values in self.changes.items() if section not in sections}
        self.changes = self._fitting | kept
        self.warn()
