"""A real RTSP server (mediamtx) on loopback, which ffmpeg feeds with a clip in a loop."""

import base64
import hashlib
import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import free_port, wait_until
from tests.harness.videos import ffmpeg_command

MEDIAMTX = shutil.which("mediamtx") or shutil.which("mediamtx", path=Path(sys.executable).parent)
OTHER_PROTOCOLS = ("rtmp", "hls", "webrtc", "srt")


class RtspServer:
    """`with RtspServer(folder, clip) as server:` serves the clip at `server.url`. `login` is a user and a password."""

    def __init__(self, folder, clip, login=None, transport="tcp"):
        if not MEDIAMTX:
            pytest.skip("needs mediamtx: micromamba install -c conda-forge mediamtx")
        self.port, self._clip, self._login = free_port(), clip, login
        self._config, self._log = folder / "mediamtx.yml", folder / "mediamtx.log"
        self._transport, self._processes = transport, []

    @property
    def url(self):
        return f"rtsp://{':'.join(self._login) + '@' if self._login else ''}127.0.0.1:{self.port}/cam"

    def start(self):
        reader = {"user": "any"}
        if self._login:
            digest = base64.b64encode(hashlib.sha256(self._login[1].encode()).digest()).decode()
            reader = {"user": self._login[0], "pass": f"sha256:{digest}"}
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {**reader, "permissions": [{"action": "read"}]},
        ]
        config = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": [self._transport],
            "authInternalUsers": users,
        }
        if self._transport == "udp":
            rtp_port = free_port() // 2 * 2  # it must be even
            config |= {"rtpAddress": f"127.0.0.1:{rtp_port}", "rtcpAddress": f"127.0.0.1:{rtp_port + 1}"}
        self._config.write_text(json.dumps(config | dict.fromkeys(OTHER_PROTOCOLS, False) | {"paths": {"cam": {}}}))
        with self._log.open("w") as log:
            self._processes = [subprocess.Popen([MEDIAMTX, self._config], stdout=log, cwd=self._config.parent)]
        wait_until(self._is_listening, self._log.read_text)
        feed = f"-c copy -f rtsp -rtsp_transport {self._transport}", f"rtsp://127.0.0.1:{self.port}/cam"
        command = ffmpeg_command("-re", "-stream_loop", -1, "-i", self._clip, *feed[0].split(), feed[1])
        self._processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        wait_until(lambda: "is publishing" in self._log.read_text(), self._log.read_text)
        return self

    def kill(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def freeze(self):
        self._processes[0].send_signal(signal.SIGSTOP)

    def thaw(self):
        self._processes[0].send_signal(signal.SIGCONT)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
