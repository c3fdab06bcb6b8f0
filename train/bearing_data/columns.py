"""Which of a table's columns are vibration, and in what units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearing_data.formats.table import Table
from bearing_data.options import G_PER_UNIT, MILLIVOLTS_PER_UNIT, ReadOptions
from bearing_data.units import g_per_unit, unit_in
from bearing_edge.errors import BearingEdgeError
from bearing_edge.snapshot import MAX_CHANNELS


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


TIME_WORDS = _vocabulary(
    "time timestamp t ts zeit temps tiempo tempo elapsed second seconds sec secs millis micros datetime epoch unix"
)
INDEX_WORDS = _vocabulary("index idx sample samples n no nr num number row count counter id unnamed seq line")
SPEED_WORDS = _vocabulary("rpm tpm")
OTHER_WORDS = _vocabulary(
    "temp temperature temperatur degc current voltage battery torque load force pressure humidity tach tacho "
    "tachometer speed drehzahl encoder keyphasor trigger gyro gyr gyroscope mag label class fault status flag "
    "flags date year month day hour minute"
)
SUMMARY_WORDS = _vocabulary("absolute magnitude rms")
TIME_UNIT_WORDS = _vocabulary("s ms us µs ns stamp")
# An IMU's gyroscope and compass. On their own, such names may mean g along x.
IMU_NAME = re.compile(r"[gmw]_?[xyz]|roll|pitch|yaw", re.I)
UNIX_TIME_FROM = 1e9
FEWEST_COUNTS = 4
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


def _counts_up(values: NDArray[Any]) -> bool:
    """Vibration turns round all the time. A clock or counter hardly ever does, though it may wrap or be reversed."""
    steps = np.diff(values[np.isfinite(values)])
    fewer, more = sorted((np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))
    return bool(more >= FEWEST_COUNTS and fewer <= more // 50)


def _is_acceleration(name: str) -> bool:
    return unit_in(name) in G_PER_UNIT or bool(words(name) & VIBRATION_WORDS)


def _role(table: Table, column: int) -> str:
    name, values = table.names[column], table.head[:, column]
    name_words, is_acceleration = words(name), _is_acceleration(name)
    if table.audio:
        return "vibration"
    if column in table.clocks:
        return "time"
    if column in table.text:
        return "vibration" if is_acceleration and not name_words & (OTHER_WORDS | {"unit", "units", "id"}) else "other"
    if name_words & SPEED_WORDS and not is_acceleration:
        return "speed"
    is_steady = np.count_nonzero(np.diff(values)) < FEWEST_COUNTS
    # X105_DE_time is a signal in the time domain, but a column that is called only Time never is.
    if name_words & TIME_WORDS and (_counts_up(values) or is_steady or name_words <= TIME_WORDS | TIME_UNIT_WORDS):
        return "time"
    if _counts_up(values) and unit_in(name) not in G_PER_UNIT:
        is_whole = np.array_equal(values, np.round(values), equal_nan=True)
        return "counter" if is_whole or name_words & (OTHER_WORDS | INDEX_WORDS) else "time"
    if is_steady and (values[0] > UNIX_TIME_FROM or (name_words and name_words <= INDEX_WORDS)):
        return "counter"
    if name_words & SUMMARY_WORDS or (name_words & OTHER_WORDS and not is_acceleration):
        return "vibration" if "voltage" in name_words and unit_in(name) in MILLIVOLTS_PER_UNIT else "other"
    return "vibration"


def _roles(table: Table) -> list[str]:
    roles = [_role(table, column) for column in range(len(table.names))]
    # Hours, minutes and seconds in columns of their own stand, unnamed, before the column that counts.
    counting = [column for column, role in enumerate(roles) if role in ("time", "counter")]
    for column in range(counting[0] if counting else 0):
        if not table.names[column] and np.count_nonzero(np.diff(table.head[:, column])) <= 1:
            roles[column] = "other"
    signals = {column: table.names[column] for column, role in enumerate(roles) if role == "vibration"}
    if any(map(_is_acceleration, signals.values())):
        for column, name in signals.items():
            is_in_other_units = unit_in(name) or re.search(r"[(\[].*[°%/].*[)\]]|\b(deg|dps|[uµμ]T)\b", name)
            if not _is_acceleration(name) and (is_in_other_units or IMU_NAME.fullmatch(name)):
                roles[column] = "other"
    # Analysers export velocity beside the acceleration that it came from.
    if any(unit_in(name) in G_PER_UNIT for name in signals.values()):
        for column, name in signals.items():
            if unit_in(name) not in (*G_PER_UNIT, None):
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


def refuse_slow_clocks(table: Table, chosen: Sequence[int], block: NDArray[Any]) -> None:
    """A clock in whole seconds stands still through a table's head, as a dead axis does. A longer block tells."""
    for position, column in enumerate(chosen):
        if not table.audio and len(set(table.head[:, column].tolist())) <= FEWEST_COUNTS:
            steps = np.diff(block[:, position])
            if set(np.unique(steps).tolist()) == {0, 1}:
                raise BearingEdgeError(
                    f"{table.path}: column {column + 1} only counts up, as a clock does. "
                    f"Choose the vibration with --channels, where that column is number {position + 1}."
                )
