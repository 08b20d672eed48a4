"""`edgetrack run`. The frame loop has its own thread, so that a stuck camera cannot keep the daemon from stopping."""

from edgetrack.daemon.service import run

__all__ = ["run"]
