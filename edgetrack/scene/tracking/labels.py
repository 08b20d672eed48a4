"""What a track is, by a vote over the detector's looks at it."""

import math
from collections import Counter

from edgetrack.sighting import Label, Sighting

NAMING_VOTES = 0.75  # in summed scores: one look that is very sure, two fair ones or three poor ones
MIN_VOTE = 0.25
LEAD = 1.5  # how far another label must be ahead to replace the one that it has
MIN_MEAN_VOTE = 0.1  # over all looks, so that the odd mistake does not add up to a label
MEMORY = 0.95  # of each look's vote, at the next


class LabelVotes:
    def __init__(self) -> None:
        self.label: Label | None = None
        self.score = 0.0
        self.detail: str | None = None
        self.looks = 0.0
        self.misses = 0  # in a row
        self.asked_t = self.named_t = -math.inf  # when the detector last looked at it, and last saw something
        self._votes: Counter[Label] = Counter()

    def add(self, sighting: Sighting | None, t: float) -> None:
        """One look, at which the detector saw this or nothing."""
        self.looks, self.asked_t = MEMORY * self.looks + 1, t
        for label in self._votes:
            self._votes[label] *= MEMORY  # type: ignore[assignment]
        if sighting is None or sighting.score < MIN_VOTE:
            self.misses += 1
            return
        self.named_t, self.misses = t, 0
        if sighting.label is None:
            return
        self._votes[sighting.label] += sighting.score  # type: ignore[assignment]
        votes = self._votes[sighting.label]
        rival = max((count for label, count in self._votes.items() if label != sighting.label), default=0)
        if sighting.label == self.label or votes >= max(NAMING_VOTES, MIN_MEAN_VOTE * self.looks, LEAD * rival):
            self.label, self.score, self.detail = sighting.label, sighting.score, sighting.detail
