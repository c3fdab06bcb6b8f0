"""One sensor's SQLite file: its format, and every statement that touches it.

It uses a rollback journal, not a write-ahead log, because that can be read by a user who may not write, and from a
disk that has turned read-only. The journal file is kept between saves, so its room is still there on a full disk.
"""

import itertools
import json
import os
import sqlite3
import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bearing_edge.errors import BearingEdgeError
from bearing_edge.store.trend import Point
from bearing_edge.store.waveforms import Waveform
from bearing_edge.verdict import Verdict

FORMAT_VERSION = 1
RECENT_POINTS = 8192
OLD_STRETCHES = 2048
THIN_EVERY_POINTS = 2048
WAVEFORM_QUOTA_BYTES = 32 << 20
STATE_STEP_BYTES = 32 << 10
JOURNAL_BYTES = 256 << 10

Action = Literal["acknowledge", "reset"]

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE state (id INTEGER PRIMARY KEY CHECK (id = 1), monitor BLOB, key TEXT, bearing INTEGER, verdict TEXT,
                    monotonic_s REAL);
CREATE TABLE requests (token BLOB, action TEXT);
CREATE TABLE trend (id INTEGER PRIMARY KEY, bearing INTEGER, state TEXT, alarm TEXT, indicator REAL, unix_s REAL,
                    verdict TEXT);
CREATE TABLE waveforms (id INTEGER PRIMARY KEY, bearing INTEGER, snapshot INTEGER, state TEXT, rate_hz REAL,
                        channels INTEGER, samples BLOB);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

_EVICT = """
DELETE FROM waveforms WHERE id IN (
    SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id DESC) AS total
                    FROM (SELECT id, length(samples) AS size FROM waveforms)) WHERE total > ?
)"""

_DAMAGE = ("no such ", "malformed", "unsupported file format", "Could not decode")
_encode = json.JSONEncoder(separators=(",", ":")).encode


class Damaged(Exception):
    """The file is there, but is not what was saved."""


@dataclass(frozen=True, slots=True)
class Saved:
    monitor: dict[str, Any]
    key: str
    bearing: int
    verdict: Verdict
    monotonic_s: float
    """When the monitor's loop gave this up for saving. It means something only while that monitor runs."""


@contextmanager
def connect(path: Path, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """One transaction. No connection outlives it, so a disk that comes back, or a new file, needs no more care."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, isolation_level=None)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise BearingEdgeError(
                    f"{path} has format version {version}, and this bearing-edge reads up to {FORMAT_VERSION}. "
                    "It was left untouched. Upgrade bearing-edge, or choose another folder with --state."
                )
            db.executescript("PRAGMA journal_mode=PERSIST; PRAGMA journal_size_limit=1048576; PRAGMA cache_size=-128")
            if version == 0 and mode == "rwc":
                db.executescript(_SCHEMA)
            with db:
                db.execute("BEGIN")
                yield db
    except sqlite3.DatabaseError as error:
        # Its subclasses mostly mean a busy, full or failing disk. Python 3.10 does not give SQLite's own code.
        if type(error) is sqlite3.DatabaseError or str(error).startswith(_DAMAGE):
            raise Damaged(str(error)) from error
        raise


def read_saved(db: sqlite3.Connection) -> Saved | None:
    """None from a file whose first save never finished."""
    if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return None
    row = db.execute("SELECT monitor, key, bearing, verdict, monotonic_s FROM state").fetchone()
    try:
        return row and Saved(json.loads(zlib.decompress(row[0])), row[1], row[2], json.loads(row[3]), row[4])
    except (zlib.error, ValueError, TypeError) as error:
        raise Damaged(str(error)) from error


def pack(saved: Saved) -> tuple[object, ...]:
    # zlib's checksum also catches a flipped bit in a baseline, which SQLite would not notice.
    packer = zlib.compressobj(1, wbits=12, memLevel=4)  # 24 kB of working memory, where the default takes 256
    monitor = packer.compress(_encode(saved.monitor).encode()) + packer.flush()
    # Padding, which both formats ignore, keeps the row at one size. It is then overwritten where it lies, which needs
    # no free space and skips the pages that have not changed.
    room = (len(monitor) // STATE_STEP_BYTES + 2) * STATE_STEP_BYTES
    return monitor.ljust(room, b"\0"), saved.key, saved.bearing, _encode(saved.verdict).ljust(2048), saved.monotonic_s


def write_saved(db: sqlite3.Connection, packed: tuple[object, ...], done: Sequence[bytes]) -> None:
    """A request goes in the same transaction as its effect, so that a power cut neither loses nor repeats it."""
    if not db.execute("UPDATE state SET monitor=?, key=?, bearing=?, verdict=?, monotonic_s=?", packed).rowcount:
        db.execute("INSERT INTO state VALUES (1, ?, ?, ?, ?, ?)", packed)
    db.executemany("DELETE FROM requests WHERE token = ?", zip(done))


def read_requests(db: sqlite3.Connection) -> list[tuple[bytes, Action]]:
    return db.execute("SELECT token, action FROM requests ORDER BY rowid").fetchall()


def add_request(db: sqlite3.Connection, action: Action) -> bytes:
    token = os.urandom(8)
    db.execute("INSERT INTO requests VALUES (?, ?)", (token, action))
    return token


def read_trend(db: sqlite3.Connection, bearing: int | None = None, limit: int | None = None) -> Iterator[Point]:
    """Oldest first; with a limit, about that many, evenly spread. The file is free again before they are parsed."""
    chosen = "FROM trend WHERE coalesce(bearing = :bearing, 1)"
    (span,) = db.execute("SELECT coalesce(max(id) - min(id), 0) " + chosen, {"bearing": bearing}).fetchone()
    rows = db.execute(
        "SELECT bearing, unix_s, verdict FROM trend WHERE json_valid(verdict) "
        f"AND id IN (SELECT min(id) {chosen} GROUP BY id / :step, alarm) ORDER BY id",
        {"bearing": bearing, "step": span // limit + 1 if limit else 1},
    ).fetchall()
    return (Point(number, unix_s, json.loads(verdict)) for number, unix_s, verdict in rows)


def add_trend(db: sqlite3.Connection, points: Sequence[Point]) -> None:
    rows = [(bearing, v["state"], v["alarm"], v["indicator"], unix_s, _encode(v)) for bearing, unix_s, v in points]
    db.executemany("INSERT INTO trend VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
    (newest,) = db.execute("SELECT coalesce(max(id), 0) FROM trend").fetchone()
    if newest > RECENT_POINTS and newest % THIN_EVERY_POINTS < len(rows):
        _thin(db, newest - RECENT_POINTS)


def _thin(db: sqlite3.Connection, old: int) -> None:
    """Old points fall into equal stretches. Each keeps, for every state in it, its first point and its worst.

    A GROUP BY would sort them all in memory; this holds one stretch at a time.
    """
    shift, dropped = (old // OLD_STRETCHES).bit_length(), array("q")
    query = "SELECT id, coalesce(indicator, 0), bearing, state, alarm FROM trend WHERE id <= ? ORDER BY id"
    for _, stretch in itertools.groupby(db.execute(query, (old,)), lambda row: row[0] >> shift):
        by_state: dict[tuple[Any, ...], list[tuple[float, int]]] = {}
        for row in stretch:
            by_state.setdefault(row[2:], []).append((row[1], row[0]))
        for points in by_state.values():
            worst = max(points)
            dropped.extend(point[1] for point in points[1:] if point != worst)
    db.executemany("DELETE FROM trend WHERE id = ?", zip(dropped))


def read_waveforms(db: sqlite3.Connection, bearing: int | None = None) -> list[Waveform]:
    query = "SELECT bearing, snapshot, state, rate_hz, channels, samples FROM waveforms WHERE coalesce(bearing = ?, 1)"
    return [Waveform(*row) for row in db.execute(query, (bearing,))]


def add_waveforms(db: sqlite3.Connection, waveforms: Sequence[Waveform]) -> None:
    if waveforms:
        db.executemany("INSERT INTO waveforms VALUES (NULL, ?, ?, ?, ?, ?, ?)", waveforms)
        db.execute(_EVICT, (WAVEFORM_QUOTA_BYTES,))


def reserve_journal(path: Path) -> None:
    """Take the room that saving the state alone needs, while the disk still has it."""
    with suppress(OSError), Path(f"{path}-journal").open("r+b") as journal:
        if os.fstat(journal.fileno()).st_size < JOURNAL_BYTES:
            os.posix_fallocate(journal.fileno(), 0, JOURNAL_BYTES)


def set_aside(path: Path) -> Path:
    """Give a file that must not be overwritten, and its journal, a name that nothing else has."""
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    path.rename(kept)
    if (journal := Path(f"{path}-journal")).exists():
        journal.rename(f"{kept}-journal")
    return kept
