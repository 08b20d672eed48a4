"""`edgetrack run`. The main thread owns the pipeline; frames, commands and signals reach it through one queue."""

from edgetrack.daemon.service import run

__all__ = ["run"]
