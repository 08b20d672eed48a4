"""Which of a Pi camera's sensor modes to run."""

import math
import re
from typing import Any, NamedTuple

from edgetrack.geometry import Size

PROBE_SIZE = (320, 240)
FULL_DEPTH_BITS = 10  # fewer make dim scenes coarse, and more only cost bandwidth
SAME_VIEW_PIXELS = 100_000  # modes whose views differ by less see the same


class SensorMode(NamedTuple):
    size: Size
    bit_depth: int
    view: Size  # the part of the sensor that it reads out
    max_fps: float

    @property
    def request(self) -> dict[str, Any]:
        return {"output_size": self.size, "bit_depth": self.bit_depth}


def sensor_modes(camera: Any, raw_role: object) -> list[SensorMode]:
    """As picamera2's own `sensor_modes`, which takes four raw buffers for each: more than a small Pi has."""
    formats = camera.camera.generate_configuration([raw_role]).at(0).formats
    modes = []
    for pixel_format in formats.pixel_formats:
        if not (raw := re.match(r"(?:S[RGB]{4}|R)(\d+)", str(pixel_format))):
            continue
        for size in formats.sizes(pixel_format):
            mode = SensorMode((size.width, size.height), int(raw[1]), (0, 0), 0.0)
            main = {"size": PROBE_SIZE, "format": "YUV420"}
            camera.configure(camera.create_video_configuration(main, raw=None, sensor=mode.request, buffer_count=1))
            *_, width, height = camera.camera_controls["ScalerCrop"][1]
            shortest_microseconds = camera.camera_controls["FrameDurationLimits"][0]
            modes.append(mode._replace(view=(width, height), max_fps=1e6 / shortest_microseconds))
    return modes


def widest_mode(modes: list[SensorMode], fps: float) -> SensorMode:
    """The smallest that sees the whole field of view, and is fast enough if one is."""
    whole_view = max(math.prod(mode.view) for mode in modes)
    return min(
        (mode for mode in modes if math.prod(mode.view) > whole_view - SAME_VIEW_PIXELS),
        key=lambda mode: (
            -min(mode.max_fps, fps),
            math.prod(mode.size),
            mode.bit_depth < FULL_DEPTH_BITS,
            mode.bit_depth,
        ),
    )
