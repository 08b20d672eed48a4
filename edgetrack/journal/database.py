"""The journal's tables, and how to open them."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

Statement = tuple[str, Sequence[object]]  # SQL and its parameters

VERSION = 2  # the first was a JSON file
BUSY_SECONDS = 2.0
FAILURES = (sqlite3.Error, OSError, ValueError)  # the last is for contents that make no sense
_SCHEMA = f"""
BEGIN;
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE undelivered (run TEXT NOT NULL, seq INTEGER NOT NULL, uptime REAL NOT NULL, event TEXT NOT NULL);
CREATE TABLE open_visits (number INTEGER PRIMARY KEY, uptime REAL NOT NULL, closing_events TEXT NOT NULL);
CREATE TABLE visits (number INTEGER PRIMARY KEY, started REAL NOT NULL, ended REAL NOT NULL, clip INTEGER, data TEXT);
CREATE INDEX visits_by_end ON visits (ended);
CREATE TABLE pictures (number INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE clips (number INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TRIGGER delete_media AFTER DELETE ON visits BEGIN
    DELETE FROM pictures WHERE number = old.number;
    DELETE FROM clips WHERE number = old.clip;
END;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_FOR_WRITING = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;  -- a commit outlives the process; the flusher makes it outlive the power
PRAGMA wal_autocheckpoint = 4000;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -256;
PRAGMA temp_store = MEMORY;
"""


def log_path(path: Path) -> Path:
    """The write-ahead log, which holds the newest commits."""
    return path.with_name(f"{path.name}-wal")


def open_for_writing(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch(0o600)  # it holds the page's token, and who came when
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if not path.stat().st_size:  # small pages, since a commit writes whole ones
            connection.executescript("PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL")
        connection.executescript(_FOR_WRITING)
        if not _has_tables(connection):
            connection.executescript(_SCHEMA)
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """It needs no right to write and no room. A journal that is not there yet reads as an empty one."""
    if path.exists():
        has_log = log_path(path).exists() and log_path(path).stat().st_size
        uri = f"{path.absolute().as_uri()}?{'mode=ro' if has_log else 'immutable=1'}"
        with closing(sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True)) as connection:
            if _has_tables(connection):
                yield connection
                return
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_SCHEMA)
        yield connection


def erase_deleted(connection: sqlite3.Connection) -> None:
    """Deleted rows are overwritten in the file, but the log still has them until it is emptied."""
    connection.executescript("PRAGMA incremental_vacuum")
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program is reading it")


def is_damage(error: Exception) -> bool:
    """Whether the fault is in the file, and not in the disk or its permissions."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, ValueError) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def cause(error: Exception) -> str:
    if isinstance(error, ValueError):
        return "it is damaged, or from a later release"
    return getattr(error, "strerror", None) or str(error)


def _has_tables(connection: sqlite3.Connection) -> bool:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version not in (0, VERSION):
        raise ValueError(version)
    return bool(version)
