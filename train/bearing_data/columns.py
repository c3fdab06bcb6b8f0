"""Which of a table's columns are vibration, and in what units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bearing_data.formats.table import Table
from bearing_data.options import G_PER_UNIT, MILLIVOLTS_PER_UNIT, ReadOptions
from bearing_data.units import g_per_unit, unit_in
from bearing_edge.errors import BearingEdgeError
from bearing_edge.snapshot import MAX_CHANNELS


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


TIME_WORDS = _vocabulary("time timestamp t ts zeit temps tiempo tempo elapsed seconds sec secs millis micros datetime")
INDEX_WORDS = _vocabulary("index idx sample samples n no nr num number row count counter id unnamed seq line")
SPEED_WORDS = _vocabulary("rpm tpm")
OTHER_WORDS = _vocabulary(
    "temp temperature temperatur degc current voltage battery torque load force pressure humidity tach tacho "
    "tachometer speed drehzahl encoder keyphasor trigger gyro gyr gyroscope mag label class fault status flag "
    "flags date year month day hour minute second absolute magnitude rms"
)
VIBRATION_WORDS = _vocabulary("acc accel acceleration accelerometer vib vibration ax ay az")


@dataclass(frozen=True, slots=True)
class Columns:
    vibration: list[int]
    g_per_unit: list[float]
    time: int | None
    speed: int | None
    note: str


def words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-zµμ]+|[A-Z]+(?![a-z])", name)}


def _counts_up(table: Table, column: int) -> bool:
    """Vibration turns round all the time. A clock or counter hardly ever does, though it may wrap or be reversed."""
    steps = np.diff(table.head[:, column][np.isfinite(table.head[:, column])])
    fewer, more = sorted((np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))
    return bool(more >= 4 and fewer <= more // 50)


def _role(table: Table, column: int) -> str:
    name, values = table.names[column], table.head[:, column]
    name_words = words(name)
    if table.audio:
        return "vibration"
    if column in table.clocks:
        return "time"
    is_acceleration = unit_in(name) in G_PER_UNIT or bool(name_words & VIBRATION_WORDS)
    if column in table.text:
        return "vibration" if is_acceleration and not name_words & (OTHER_WORDS | {"unit", "units", "id"}) else "other"
    if name_words & SPEED_WORDS and not is_acceleration:
        return "speed"
    if _counts_up(table, column):
        is_whole = np.array_equal(values, np.round(values), equal_nan=True)
        if name_words & TIME_WORDS or (not is_whole and not name_words & (OTHER_WORDS | INDEX_WORDS)):
            return "time"
        return "counter"
    # X105_DE_time is a signal in the time domain, but a column that is called only Time never is.
    if name_words & TIME_WORDS and not is_acceleration and name_words <= TIME_WORDS | {"s", "ms", "us", "ns", "stamp"}:
        return "time"
    if name_words & OTHER_WORDS and not (is_acceleration and not name_words & {"absolute", "magnitude", "rms"}):
        return "vibration" if name_words & {"voltage"} and unit_in(name) in MILLIVOLTS_PER_UNIT else "other"
    is_constant = bool(np.all(values == values[0]))
    if name_words and name_words <= INDEX_WORDS and is_constant:
        return "other"
    return "vibration"


def _roles(table: Table) -> list[str]:
    roles = [_role(table, column) for column in range(len(table.names))]
    # Hours, minutes and seconds in columns of their own stand, unnamed, before the column that counts.
    counting = [column for column, role in enumerate(roles) if role in ("time", "counter")]
    for column in range(counting[0] if counting else 0):
        if not table.names[column] and np.count_nonzero(np.diff(table.head[:, column])) <= 1:
            roles[column] = "other"
    signals = [column for column, role in enumerate(roles) if role == "vibration"]
    units = {column: unit_in(table.names[column]) for column in signals}
    if any(unit in G_PER_UNIT for unit in units.values()):
        for column in signals:
            if units[column] not in (*G_PER_UNIT, None):
                roles[column] = "other"
    return roles


def pick(path: object, names: Sequence[str], channels: Sequence[int | str]) -> list[int]:
    """Positions in `names` of the channels that the user chose; all of them if none."""
    listing = ", ".join(f"{number} {name}".strip() for number, name in enumerate(names, 1))
    positions = []
    for channel in channels:
        matches = [
            position
            for position, name in enumerate(names)
            if str(channel).lower() in (str(position + 1), name.lower(), re.split(r" ?[(\[]", name.lower())[0])
        ]
        if len(matches) != 1 or matches[0] in positions:
            raise BearingEdgeError(f"{path}: --channels {channel} names no single new channel. Choose from: {listing}.")
        positions += matches
    positions = positions or list(range(len(names)))
    if len(positions) > MAX_CHANNELS:
        raise BearingEdgeError(
            f"{path} has {len(positions)} channels; one bearing has at most {MAX_CHANNELS}. "
            f"Choose with --channels from: {listing}."
        )
    return positions


def find_columns(table: Table, options: ReadOptions) -> Columns:
    if not len(table.head):
        raise BearingEdgeError(f"{table.path} holds no samples. Export it again.")
    roles = _roles(table)
    signals = [column for column, role in enumerate(roles) if role == "vibration"]
    # A name can also bring back a column that was taken for another quantity, but never a clock.
    asked = {str(channel).lower() for channel in options.channels}
    signals += [n for n, role in enumerate(roles) if role in ("other", "speed") and table.names[n].lower() in asked]
    labels = [name or f"column {column + 1}" for column, name in enumerate(table.names)]
    if not signals:
        found = ", ".join(f"{label} ({role})" for label, role in zip(labels, roles, strict=True))
        raise BearingEdgeError(f"{table.path} has no column of vibration, only: {found}. Name one with --channels.")
    chosen = [signals[at] for at in pick(table.path, [table.names[n] for n in signals], options.channels)]
    scales = [g_per_unit(table, column, options) for column in chosen]
    times = [column for column, role in enumerate(roles) if role == "time"]
    # Of a date, a time of day and elapsed seconds, the one that moves most often is the finest.
    time = max(times, key=lambda n: (np.count_nonzero(np.diff(table.head[:, n])), n not in table.clocks), default=None)
    speed = next((column for column, role in enumerate(roles) if role == "speed" and column not in chosen), None)
    note = f"{', '.join(labels[n] for n in chosen)} {' or '.join(dict.fromkeys(text for _, text in scales))}"
    if unused := [
        labels[n]
        for n in range(len(roles))
        if n not in (*chosen, time, speed) and (table.names[n] or n not in table.text)
    ]:
        note += f"; not used: {', '.join(unused)}"
    return Columns(chosen, [scale for scale, _ in scales], time, speed, note)
