"""How good a match is, judged against the matches that this target usually gives."""

SURE = 0.5  # the confidence from which a tracker is sure, and may learn
USUAL_RATE = 0.03


class Confidence:
    """Turns a method's own measure of a match into 0..1. A plain target is not held to a vivid one's standard."""

    def __init__(self, usual: float, least_usual: float, sure_share: float = 0.5) -> None:
        """A match is sure at `sure_share` of the usual quality, which cannot sink below `least_usual`."""
        self._usual, self._least_usual, self._sure_share = usual, least_usual, sure_share

    def of(self, quality: float) -> float:
        return min(max(SURE * quality / (self._usual * self._sure_share), 0.0), 1.0)

    def share_of_usual(self, quality: float) -> float:
        """0..1."""
        return min(max(quality / self._usual, 0.0), 1.0)

    def learn(self, quality: float) -> None:
        self._usual = max(self._usual + USUAL_RATE * (quality - self._usual), self._least_usual)
