"""The journal's file: what is damaged, old or killed, and the totals in it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.journal.stored import Stored, read_stored
from edgetrack.journal.totals import follow_lines
from edgetrack.settings.shapes import Line
from tests.harness import CHECKOUT, wait_until


def later_release(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 3")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("test.db", lambda path: path.write_bytes(b"\0" * 4000)),
        ("test.db", later_release),
        ("test.json", lambda path: path.write_text('{"version": 1, "tot')),
        ("test.json", lambda path: path.write_text('{"version": 2}')),
        ("test.json", lambda path: path.write_text('{"version": 1, "totals": 3}')),
    ],
)
def test_a_damaged_file_is_set_aside_beside_earlier_ones(open_journal, tmp_path, caplog, name, damage):
    (tmp_path / f"{name}.damaged-1").write_text("earlier")
    damage(tmp_path / name)
    damaged = (tmp_path / name).read_bytes()
    journal = open_journal()
    journal.write(paused=True)
    journal.settle()
    assert read_stored(journal.path).paused
    assert (tmp_path / f"{name}.damaged-2").read_bytes() == damaged
    assert "set aside" in caplog.text
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.glob("test.db*") if "damaged" not in path.name)


def test_damage_that_shows_only_later_costs_none_of_the_state(open_journal, tmp_path):
    open_journal().write(paused=True, totals={"gate": (5, 1, 4)})
    path = open_journal().path
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'clips'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 1024)
        file.write(b"\xff" * 1024)
    journal = open_journal()
    journal.write([("INSERT INTO clips VALUES (1, 'clip')", ())])
    journal.settle()
    journal.settle()
    assert (tmp_path / "test.db.damaged-1").exists()
    assert (journal.problem, read_stored(path).paused, read_stored(path).totals) == (None, True, {"gate": (5, 1, 4)})


def test_the_file_of_the_release_opens_whole(open_journal, tmp_path, shared):
    released = (shared / "released/state-v1.json").read_bytes()
    (tmp_path / "test.json").write_bytes(released)
    open_journal().settle()
    stored = open_journal().stored.model_dump(mode="json") | {"version": 1}
    assert json.loads(released).items() <= stored.items()


def test_a_kill_in_the_middle_of_writing_keeps_all_that_was_reported_written(open_journal, tmp_path):
    writer = """if True:
        import itertools, pathlib, sys
        from edgetrack.journal.writer import Journal
        journal = Journal(pathlib.Path(sys.argv[1]), None, 30)
        journal.on_progress = lambda: print(journal.written, flush=True)
        for n in itertools.count(1):
            journal.write(announced=[str(n)] * 5000, web_token=str(n))
    """
    command = [sys.executable, "-c", writer, tmp_path / "test.db"]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE) as process:
        written = [int(process.stdout.readline()) for _ in range(10)][-1]
        process.kill()
    stored = open_journal().stored
    assert int(stored.web_token) >= written
    assert stored.announced == [stored.web_token] * 5000


def line(x):
    return Line(points=((x / 100, 0), (x / 100, 1)))


@given(st.lists(st.sampled_from(["rename", "respell", "move", "delete and undo", "reset", "cross"]), max_size=15))
def test_totals_follow_a_line_through_any_edits(edits):
    stored, name, x, crossings = Stored(totals={"other": (7, 7, 0)}), "gate", 0, 0

    def lay_out(lines):
        return stored.model_copy(update=follow_lines(stored, lines | {"other": line(99)}))

    stored = lay_out({name: line(x)})
    for number, edit in enumerate(edits, 1):
        match edit:
            case "rename":
                name = f"door {number}"
            case "respell":
                name, x = name.swapcase(), number
            case "move":
                x = number
            case "delete and undo":
                stored = lay_out({})
            case "reset":
                name, x = "gate", 0
            case "cross":
                crossings += 1
                stored.totals[name] = (crossings, 0, crossings)
        stored = lay_out({name: line(x)})
        assert stored.totals == {name: (crossings, 0, crossings), "other": (7, 7, 0)}


def test_a_new_line_starts_at_zero_even_under_the_name_that_another_had():
    stored = Stored(totals={"line 1": (3, 0, 3)})
    for lines in ({"line 1": line(1)}, {"door": line(1)}, {"door": line(1), "line 1": line(2)}, {"line 1": line(2)}):
        stored = stored.model_copy(update=follow_lines(stored, lines))
    assert stored.totals == {"door": (3, 0, 3), "line 1": (0, 0, 0)}


def test_a_write_that_is_held_up_is_not_called_saved(open_journal):
    journal = open_journal()
    with journal.connection():
        journal.write(paused=True)
        wait_until(lambda: journal.unsaved)
    wait_until(lambda: not journal.unsaved)
    journal.settle()
    assert read_stored(journal.path).paused
