"""RTSP and HTTP cameras. One thread takes packets off the network; the reader decodes what it needs of them."""

import contextlib
import errno
import ssl
import threading
import time
from collections.abc import Callable

import av

from edgetrack.cameras.base import STALL_SECONDS, CameraError, FrozenError, SlowToOpenError
from edgetrack.cameras.decoder import Decoded, Decoder
from edgetrack.cameras.pacing import ROUNDING_SECONDS, STOP_CHECK_SECONDS, sleep_until
from edgetrack.cameras.packets import ANY_METADATA, Backlog, Timeline, is_untimed
from edgetrack.cameras.source import escaped, public_name
from edgetrack.picture import Frame

KEYFRAME_SECONDS = 20.0  # packets that give no picture for this long never will
FROZEN_TIME_SECONDS = 15.0  # that packets may keep coming without reaching the time that is waited for
CLOSE_SECONDS = 0.5
ARRIVAL_TICK = 0.001  # seconds; video with no timestamps is stamped as it arrives
_OPTIONS = {
    "allowed_media_types": "video",
    "analyzeduration": "500000",  # microseconds spent on looking at the stream before the first frame
}
# A format and options. The second is tried if the camera answers the first, but not as it should.
_RTSP_WAYS: tuple[tuple[str | None, dict[str, str]], ...] = (
    (None, {"rtsp_transport": "tcp"}),
    (None, {"rtsp_transport": "udp"}),  # second, since it loses packets on Wi-Fi
)
_HTTP_WAYS: tuple[tuple[str | None, dict[str, str]], ...] = (
    (None, {}),
    ("mjpeg", {"probesize": "32"}),  # JPEGs with anything between them, as when the boundary comes after each
)
_CHECK = "check the camera and the network"
_ADVICE: dict[type, str] = {
    av.error.HTTPUnauthorizedError: "check the user name and password",
    av.error.HTTPForbiddenError: "check the user name and password",
    av.error.InvalidDataError: "check that the URL is that of the video, and not of the camera's web page",
    av.error.HTTPBadRequestError: "check the path in the URL",
    av.error.HTTPNotFoundError: "check the path in the URL",
}


class Stream:
    frame_count: int | None = None

    def __init__(
        self,
        url: str,
        rotate: int,
        verify_tls: bool,
        stop: threading.Event,
        patience: float,
        on_wait: Callable[[], None],
    ) -> None:
        self._name, self._stop, self._patience, self._on_wait = public_name(url), stop, patience, on_wait
        self._options = _OPTIONS | {"tls_verify": str(int(verify_tls))}
        if authorities := ssl.get_default_verify_paths().cafile:  # PyAV's own FFmpeg does not know the system's
            self._options["ca_file"] = authorities
        self._closed = threading.Event()
        self._changed = threading.Condition()  # guards all that follows
        self._decoder: Decoder | None = None
        self._backlog = Backlog(intra_only=False)
        self._failure: str | None = None
        self._not_before, self._is_due, self._last_packet = 0.0, False, 0.0
        self.fps = 0.0
        self._thread = threading.Thread(target=self._run, args=(url, rotate), name="stream", daemon=True)
        self._thread.start()
        deadline = time.monotonic() + patience
        try:
            with self._changed:
                while self._decoder is None and not stop.is_set():
                    if time.monotonic() > deadline:
                        raise SlowToOpenError(f"{self._name} sends no video within {patience:g} s; {_CHECK}")
                    self._wait()
        except BaseException:
            self._closed.set()
            raise

    def read(self, not_before: float) -> Frame | None:
        decoder = self._decoder
        if decoder is None:
            return None
        give_up = time.monotonic() + KEYFRAME_SECONDS + (max(not_before - decoder.t, 0) if decoder.has_started else 0)
        while time.monotonic() < give_up:
            with self._changed:
                self._not_before = not_before
                self._is_due = any(not decoder.is_early(packet, not_before) for packet in self._backlog.packets)
                if not self._wait_until_due(max(not_before - decoder.t, 0) if decoder.has_started else 0):
                    return None
                due, self._backlog = self._backlog, decoder.new_backlog()
            newest: Decoded | None = None
            for decoded in decoder.decode(due, not_before):
                newest = decoded
                if self._stop.is_set():
                    return None
            if newest and newest.t >= not_before - ROUNDING_SECONDS:
                return decoder.frame(newest)
        raise CameraError(f"{self._name} sends no picture that can be decoded; set the camera to H.264 or MJPEG")

    def close(self) -> None:
        """A thread that is waiting on a dead connection ends by itself, when that times out."""
        self._closed.set()
        self._thread.join(CLOSE_SECONDS)

    def _wait_until_due(self, seconds: float) -> bool:
        """For a packet that is late enough, which should take `seconds`. False if told to stop."""
        deadline = time.monotonic() + seconds + FROZEN_TIME_SECONDS
        while not self._is_due:
            if self._stop.is_set():
                return False
            self._wait()
            if time.monotonic() > self._last_packet + STALL_SECONDS:
                raise CameraError(f"{self._name} has sent nothing for {STALL_SECONDS:g} s; {_CHECK}")
            if self._last_packet > deadline and not self._is_due:
                raise FrozenError(f"{self._name} sends frames whose time stands still; restart it")
        return True

    def _wait(self) -> None:
        """One short wait for news from the thread."""
        if self._failure:
            raise CameraError(f"{self._name} {self._failure}")
        self._on_wait()
        self._changed.wait(STOP_CHECK_SECONDS)

    def _open(self, url: str) -> av.container.InputContainer:
        first_way, other_way = _RTSP_WAYS if url.startswith("rtsp") else _HTTP_WAYS

        def open_as(form: str | None, options: dict[str, str]) -> av.container.InputContainer:
            # Its own time-out only ends the thread, after the reader has given up.
            timeout = (self._patience + 2 * STOP_CHECK_SECONDS, STALL_SECONDS)
            return av.open(url, "r", format=form, options=self._options | options, timeout=timeout, **ANY_METADATA)

        try:
            return open_as(*first_way)
        except av.FFmpegError as error:
            is_misunderstood = isinstance(error, av.error.InvalidDataError) or error.errno == errno.EPROTONOSUPPORT
            if is_misunderstood and not self._closed.is_set():
                with contextlib.suppress(av.FFmpegError):
                    return open_as(*other_way)
            raise

    def _run(self, url: str, rotate: int) -> None:
        failure = "has ended; the camera may be restarting, or the URL is that of a snapshot and not of a stream"
        try:
            with self._open(escaped(url)) as source:
                if source.streams.video and source.streams.video[0].codec_context is not None:
                    self._receive(source, rotate)
                else:
                    failure = "holds no video; check the path in the URL"
        except Exception as error:  # its text holds the password, so none may reach the thread's own handler
            advice = _ADVICE.get(type(error), "check the URL, the camera and the network")
            refused = getattr(error, "errno", None) == errno.EIO and self._options["tls_verify"] == "1"
            if refused and url.lower().startswith(("https:", "rtsps:")):  # FFmpeg says no more than this
                advice = "if the camera's certificate is self-signed, set camera.verify_tls = false"
            failure = f"failed: {getattr(error, 'strerror', None) or type(error).__name__}; {advice}"
        with self._changed:
            self._failure = failure
            self._changed.notify()

    def _receive(self, source: av.container.InputContainer, rotate: int) -> None:
        stream = source.streams.video[0]
        timeline, untimed = Timeline(stream), is_untimed(stream)
        tick = ARRIVAL_TICK if untimed else timeline.tick
        # A file on a web server, or a playlist of pieces, would arrive all at once.
        needs_pacing = not untimed and (source.duration is not None or source.format.name == "hls")
        origin: float | None = None
        decoder = Decoder(stream, tick, timeline.in_display_order, rotate)
        with self._changed:
            self.fps, self._decoder, self._backlog = timeline.fps, decoder, decoder.new_backlog()
            self._last_packet = time.monotonic()
            self._changed.notify()
        for packet in source.demux(stream):
            if self._closed.is_set() or not packet.size:
                return
            now = time.monotonic()
            if untimed:
                packet.pts = round(now / tick)
            else:
                timeline.stamp(packet)
            if needs_pacing:
                t = (packet.pts or 0) * tick
                origin = now - t if origin is None else origin
                sleep_until(origin + t, self._closed)
            with self._changed:
                self._last_packet = now
                self._backlog.add(packet, may_skip=True)
                if not self._is_due and not decoder.is_early(packet, self._not_before):
                    self._is_due = True
                    self._changed.notify()
