"""What the correlation filters share."""

import math

from edgetrack.geometry import Box


def window_around(box: Box, context: float) -> Box:
    margin = context * math.sqrt(box.area)
    return Box.around(*box.centre, box.w + margin, box.h + margin)
