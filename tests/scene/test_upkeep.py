"""How long a tracker's word alone holds an object that has no foreground."""

import pytest

from edgetrack import Box, Picture
from edgetrack.scene.subtraction.subtractor import Subtractor
from edgetrack.scene.tracking.roster import Roster
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.tracking.upkeep import Upkeep
from edgetrack.scene.view import Framing, View
from edgetrack.settings.detection import Detection
from tests.scene.stage import Stage


@pytest.mark.parametrize(
    ("still_for_s", "wander_px_per_s", "losses"),
    [(5, 0, {}), (1, 0, {1: "hidden"}), (5, 8, {1: "hidden"})],
    ids=["faded where it sat", "had only just stopped", "wanders off"],
)
def test_only_what_was_still_and_stays_put_is_held(still_for_s, wander_px_per_s, losses):
    picture = Picture.from_array(Stage([]).image(0))
    framing = Framing.of(picture)
    empty = Subtractor(View.of(picture, framing.size), framing, 0).subtract(picture, 0, [], 1)
    roster, track = Roster(was_occupied=False), Track(Box(100, 80, 20, 60), 900, 0)
    track.id, track.sure, track.rest.since_t = 1, True, -still_for_s
    roster.tracks.append(track)
    for look in range(1, 4 * 10):
        track.t, track.box = look / 4, track.box.moved(wander_px_per_s / 4, 0)
        if roster.tracks:
            Upkeep(roster, Detection()).miss(track, empty._replace(t=track.t))
    assert roster.losses == losses
