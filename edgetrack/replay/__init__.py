"""`edgetrack replay`: the pipeline on recordings, as fast as it goes. It never changes stored state."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from edgetrack.detector import load_detector
from edgetrack.errors import EdgetrackError, InputError
from edgetrack.replay.console import Terminal
from edgetrack.replay.formats import FORMATS
from edgetrack.replay.options import Options
from edgetrack.replay.playback import Outcome, Player
from edgetrack.replay.recordings import VIDEO_SUFFIXES, Recording, find_recordings
from edgetrack.settings.schema import Settings

MAX_DECODING_THREADS = 4  # each holds a frame, and more would only wait for the pipeline


def replay(options: Options, settings: Settings) -> list[EdgetrackError]:
    """Returns what went wrong with single recordings, which it has already reported."""
    began = time.monotonic()
    folders = [folder for folder in (options.output, options.results, options.cut) if folder]
    recordings = find_recordings(options.videos, folders)
    _check(options, recordings)
    cores = options.jobs or _usable_cores()
    jobs = 1 if options.mqtt else min(cores, len(recordings))  # a broker takes one client of a name
    # A drawn video waits for its encoder, and is held to a budget of memory.
    threads = 1 if options.output else min(cores // jobs, MAX_DECODING_THREADS)
    player = Player(options, settings, None if options.box else load_detector(settings), threads)
    outcomes = []
    with ExitStack() as stack:
        terminal = stack.enter_context(closing(Terminal(sum(recording.weight for recording in recordings))))
        if not options.results:
            terminal.write(FORMATS[options.format].header)
        played: Iterable[Outcome]
        if len(recordings) == 1:
            played = [player.play(recordings[0], terminal)]
        else:
            from edgetrack.replay.workers import play_in_parallel

            played = stack.enter_context(closing(play_in_parallel(player.play, recordings, terminal, jobs)))
        for outcome in played:
            outcomes.append(outcome)
            if outcome.error:
                terminal.report(outcome.error)
    if terminal.should_stop():
        raise KeyboardInterrupt
    errors = [outcome.error for outcome in outcomes if outcome.error]
    if len(errors) < len(outcomes):
        print(_summary(outcomes, options, time.monotonic() - began), file=sys.stderr)
    return errors


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _check(options: Options, recordings: Sequence[Recording]) -> None:
    if options.format == "mot" and len(recordings) > 1 and not options.results:
        raise InputError("a MOTChallenge file holds one video: add --results FOLDER, to write one for each")
    for recording in recordings:
        if options.cut and (recording.path.is_dir() or recording.path.is_fifo()):
            raise InputError(f"--cut needs a video file, which {recording.path} is not")
        if options.read_twice and recording.path.is_fifo():
            raise InputError(f"{recording.path} is a pipe, and cannot be read twice")
    if output := options.output:
        is_many = recordings[0].is_one_of_many
        if is_many and output.suffix.lower() in VIDEO_SUFFIXES:
            raise InputError(f"with several videos, --output is a folder for their drawn copies, not {output}")
        inputs = {_identity(recording.path) for recording in recordings} - {None}
        for path in [output / f"{recording.stem}.mp4" for recording in recordings] if is_many else [output]:
            if _identity(path) in inputs or (path.exists() and _identity(path.parent) in inputs):
                raise InputError(f"--output {path} would overwrite the input; choose another name")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _summary(outcomes: Sequence[Outcome], options: Options, elapsed: float) -> str:
    events = sum((outcome.events for outcome in outcomes), Counter[str]())
    failed = sum(outcome.error is not None for outcome in outcomes)
    sentences = [
        f"{sum(outcome.seconds for outcome in outcomes):.1f} s of video in {elapsed:.1f} s, "
        f"{sum(outcome.looks for outcome in outcomes)} frames looked at.",
        f"Objects: {sum(outcome.objects for outcome in outcomes)}.",
        f"Events: {', '.join(f'{events[kind]} {kind}' for kind in ('found', 'lost', 'enter', 'leave', 'cross'))}.",
    ]
    if len(outcomes) > 1:
        sentences.insert(0, f"{len(outcomes)} files{f', of which {failed} failed' if failed else ''}.")
    if options.cut:
        sentences.append(f"Parts cut: {sum(outcome.parts_cut for outcome in outcomes)}.")
    return " ".join(sentences)
