"""`edgetrack history`."""

import argparse
import io
import re
import sys
from contextlib import suppress
from datetime import datetime, time, timedelta

from edgetrack.cli.arguments import Subcommands, add_command
from edgetrack.errors import EdgetrackError

UNIT_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
WHEN = "12h, 30m, 7d, today, yesterday, 22:00, 2027-01-31 or '2027-01-31 22:00'"
TEXT_COLUMNS = ("time", "duration", "label", "reason", "zones", "crossings")


def register(commands: Subcommands) -> None:
    history = add_command(commands, "history", _history, "print the stored visits, a row each")
    history.add_argument("--since", type=_moment, metavar="WHEN", help=f"such as {WHEN}")
    history.add_argument("--until", type=_moment, metavar="WHEN", help="in the same forms")
    history.add_argument("--label", choices=("person", "animal", "vehicle", "unknown"))
    history.add_argument("--zone", metavar="NAME", help="only visits that entered it")
    history.add_argument("--line", metavar="NAME", help="only visits that crossed it")
    history.add_argument("--format", choices=("text", "csv", "json"), default="text", help="json is JSON Lines")


def _history(arguments: argparse.Namespace) -> None:
    from itertools import chain, islice

    from edgetrack.journal.history import HistoryReader, VisitFilter
    from edgetrack.journal.in_force import USE_SUDO, find_journal, sources_of_daemon
    from edgetrack.journal.tables import VISIT_COLUMNS, write_csv, write_json, write_text

    path = find_journal(sources_of_daemon(arguments.config))
    visits = HistoryReader(path).all_visits(VisitFilter(*(getattr(arguments, key) for key in VisitFilter._fields)))
    try:
        first = list(islice(visits, 1))
    except EdgetrackError as error:
        raise EdgetrackError(f"{error}. {USE_SUDO}") from None
    if not first:
        advice = "has no such visits" if path.exists() else "does not exist. Give the daemon's --config."
        print(f"{path} {advice}", file=sys.stderr)
    rows = chain(first, visits)
    if arguments.format == "json":
        write_json(rows, sys.stdout)
    elif arguments.format == "csv":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8-sig")  # without the mark, Excel garbles "Küche"
        write_csv(rows, ("time", *VISIT_COLUMNS), sys.stdout)
    elif first:
        write_text(rows, TEXT_COLUMNS, sys.stdout)


def _moment(text: str) -> float:
    """Seconds since 1970. A time of day is the last one that has passed."""
    now, word = datetime.now(), text.strip().lower()
    if (ago := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", word)) and ago[2] in UNIT_SECONDS:
        return now.timestamp() - float(ago[1]) * UNIT_SECONDS[ago[2]]
    if word in ("today", "yesterday"):
        return datetime.combine(now - timedelta(days=word == "yesterday"), time()).timestamp()
    with suppress(ValueError, OverflowError):
        if clock := re.fullmatch(r"(\d\d?):(\d\d)", word):
            moment = datetime.combine(now, time(int(clock[1]), int(clock[2])))
            return (moment - timedelta(days=moment > now)).timestamp()
        return datetime.fromisoformat(word.upper()).timestamp()
    raise argparse.ArgumentTypeError(f"give a time such as {WHEN}, not {text!r}")
