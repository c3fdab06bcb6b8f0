"""CSV, TSV and other delimited text, read a block at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from bearing_data.formats.cells import LONGEST_LINE, clock_s, is_blank
from bearing_data.formats.layout import Layout, find_layout
from bearing_data.formats.table import HEAD_ROWS, Table
from bearing_edge.errors import BearingEdgeError

BLOCK_CHARACTERS = 1 << 21
MAX_FOOTER_LINES = 20
STATED_RATE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|\bfs|\bodr|abtastrate)[ _]*[(\[]?(k?hz|k?s/s)?[)\]]?"
    r"[\s:=,;\"]+(\d+(?:[.,]\d+)?(?:e\+?\d+)?)(?![ .,']?\d)[ \t,;\"]*(k?hz|k?s/s|k?sps|samples/s|$)",
    re.I | re.M,
)


def open_text(path: Path, decimal: str | None = None) -> Table:
    with _open(path) as file:
        lines = [line.rstrip("\n") for line in islice(iter(lambda: _line(path, file), ""), HEAD_ROWS)]
    if sum("\0" in line for line in lines[:8]) > 2:
        raise BearingEdgeError(f"{path}, line 1: this is not UTF-8 text (it may be UTF-16). Save it as CSV UTF-8.")
    layout = find_layout(path, lines, decimal)
    reader = _Reader(path, layout)
    head = reader.lenient(lines[layout.skip :])
    # A column in which some numbers are misspelt must be reported, not passed over as text.
    wordy = frozenset(np.flatnonzero(np.isfinite(head).mean(axis=0) < 0.25).tolist())
    return Table(
        path,
        layout.names,
        head,
        reader.blocks,
        rate_hz=_stated_rate_hz(layout.titles),
        titles=layout.titles,
        clocks=layout.clocks,
        text=wordy - layout.numeric - layout.clocks,
        place=reader.place,
    )


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _line(path: Path, file: TextIO) -> str:
    if len(line := file.readline(LONGEST_LINE)) == LONGEST_LINE:
        raise BearingEdgeError(f"{path} has a line of over {LONGEST_LINE} characters. Save it with one sample a line.")
    return line


def _stated_rate_hz(titles: str) -> float | None:
    if not (match := STATED_RATE.search(titles)):
        return None
    kilo = "k" in f"{match[1] or ''}{match[3]}".lower()
    if not kilo and re.fullmatch(r"\d{1,3}[.,]\d{3}", match[2]):
        return None  # 25.600 Hz reads either way.
    rate_hz = float(match[2].replace(",", ".")) * (1000 if kilo else 1)
    # Without a unit, a small number may be kilohertz, or FS a full scale.
    return rate_hz if rate_hz >= (1 if match[1] or match[3] else 100) else None


class _Reader:
    def __init__(self, path: Path, layout: Layout) -> None:
        self.path, self.layout, self.spelling = path, layout, layout.spelling
        self._leading = min(layout.numeric | layout.clocks)

    def _is_skipped(self, line: str) -> bool:
        return is_blank(line) or line in self.layout.headers

    def _cell(self, row: list[str], column: int) -> float | None:
        if column >= len(row):
            return None
        return clock_s(row[column]) if column in self.layout.clocks else self.spelling.number(row[column])

    def lenient(self, lines: list[str]) -> NDArray[np.float64]:
        """Every column, with NaN for a cell that is no number."""
        columns = range(self.layout.width)
        if (table := self._at_once(lines, columns)) is not None:
            return table
        rows = [self.spelling.split(line) for line in lines if not self._is_skipped(line)]
        return np.array([[self._cell(row, column) for column in columns] for row in rows], np.float64)

    def place(self, row: int) -> str:
        with _open(self.path) as file:
            lines = islice(enumerate(file, 1), self.layout.skip, None)
            numbers = (number for number, line in lines if not self._is_skipped(line.rstrip("\n")))
            return f"line {next(islice(numbers, row, None), '?')}"

    def blocks(self, columns: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        with _open(self.path) as file:
            for _ in range(self.layout.skip):
                file.readline()
            number = self.layout.skip + 1
            footer: list[BearingEdgeError] = []
            while text := file.read(BLOCK_CHARACTERS) + _line(self.path, file):
                lines = text.split("\n")
                block = None if footer or "#" in text else self._at_once(lines, columns)
                if block is None:
                    block = np.array(list(self._line_by_line(lines, number, columns, footer)))
                number += len(lines) - 1
                if len(block):
                    yield block

    def _at_once(self, lines: list[str], columns: Sequence[int]) -> NDArray[np.float64] | None:
        """numpy's parser; None if any line is irregular. Giving every column a type makes it check each row's width."""
        if all(map(is_blank, lines)) or self.spelling.decimal == self.spelling.separator:
            return None
        if self.spelling.decimal == ",":
            lines = "\n".join(lines).replace(".", "?").replace(",", ".").split("\n")
        kinds = dict.fromkeys(range(self.layout.width), "U1")
        kinds |= {column: "U48" if column in self.layout.clocks else "f8" for column in columns}
        fields = [(str(column), kind) for column, kind in kinds.items()]
        with suppress(ValueError):
            rows = np.loadtxt(lines, fields, comments=None, delimiter=self.spelling.separator, quotechar='"', ndmin=1)
            has_label = self._leading not in columns and np.char.isalpha(rows[str(self._leading)]).any()
            # A stray quote swallows the lines after it.
            if not has_label and len(rows) == len(lines) - lines.count(""):
                return np.stack([_seconds_or_numbers(rows[str(column)]) for column in columns], axis=1)
        return None

    def _line_by_line(
        self, lines: list[str], first: int, columns: Sequence[int], footer: list[BearingEdgeError]
    ) -> Iterator[list[float | None]]:
        """The last few lines may be a summary, or cut short by a power loss. They wait in `footer` to prove it."""
        for number, line in enumerate(lines, first):
            if self._is_skipped(line):
                continue
            row = self.spelling.split(line)
            values = [self._cell(row, column) for column in columns]
            is_labelled = self._cell(row, self._leading) is None
            if not (problem := self._problem(row, dict(zip(columns, values, strict=True)), is_labelled)):
                if footer:
                    raise footer[0]
                yield values
                continue
            footer.append(BearingEdgeError(f"{self.path}, line {number}: {problem}. Correct or delete that line."))
            is_unfinished = number == first + len(lines) - 1
            if len(footer) > MAX_FOOTER_LINES or not (is_labelled or is_unfinished):
                raise footer[0]

    def _problem(self, row: list[str], values: dict[int, float | None], is_labelled: bool) -> str | None:
        if len(row) <= max(self.layout.numeric | values.keys()) or any(row[self.layout.width :]):
            return f"it has {len(row)} columns, not {self.layout.width}"
        if is_labelled and row[self._leading][:1].isalpha():
            values = {self._leading: None}
        for column, value in values.items():
            if value is None:
                content = f"holds {row[column][:40]!r}, not a number" if row[column] else "is empty"
                return f"column {column + 1} {content}"
        return None


def _seconds_or_numbers(column: NDArray[Any]) -> NDArray[np.float64]:
    if column.dtype.kind == "f":
        return column
    if None in (seconds := list(map(clock_s, column.tolist()))):
        raise ValueError("not a time")
    return np.array(seconds)
