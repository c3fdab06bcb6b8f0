"""Tells the titles and header at the top of a text file from its first samples."""

import re
from dataclasses import dataclass

from bearing_data.formats.cells import Spelling, clock_s, is_blank
from bearing_data.source import printable
from bearing_data.units import UNIT

# Rows that must read as samples in succession: a title row can look like one.
STEADY_ROWS = 3
MAX_HEADER_ROWS = 6
FAILED_SAMPLE = re.compile(r"|#.*|n/?a|null|none|err\w*|\W*(\w+ )?\W?\d+[.,]\d+\W*", re.I)
SETTING = re.compile(r"[:=]\s*\d")
OTHER_UNIT = re.compile(r"-+|\[.*\]|\(.*\)|[mnuµμ]?s|sec(onds)?|rpm|1/min|.?C|%|V|hh:mm:ss.*|yyyy.*|units?", re.I)


@dataclass(frozen=True)
class Heading:
    lines: list[str]
    spelling: Spelling
    width: int
    numeric: frozenset[int]
    clocks: frozenset[int]

    def _numbers(self, number: int) -> list[float | None]:
        row = self.spelling.split(self.lines[number])
        return [
            (clock_s if column in self.clocks else self.spelling.number)(row[column]) if column < len(row) else None
            for column in sorted(self.numeric | self.clocks)
        ]

    def first_row(self) -> int:
        filled = [number for number, line in enumerate(self.lines) if not is_blank(line)]
        first = [cell for cell in self.spelling.split(self.lines[filled[0]]) if cell]
        # pandas numbers the columns that have no names.
        if first == [str(n) for n in range(len(first))] and any(self.spelling.decimal in line for line in self.lines):
            filled = filled[1:] or filled
        steady = (
            at for at in range(len(filled)) if all(None not in self._numbers(n) for n in filled[at : at + STEADY_ROWS])
        )
        start = next(steady, 0)
        # Samples near the top are no title just because one of them is damaged: leave them in, to be reported.
        for at in reversed(range(max(start - 2 * STEADY_ROWS, 0), start)):
            if self._is_sample(filled[at]):
                start = at
            elif self.width > 1 and self._names(self.lines[filled[at]]):
                break
        return filled[start]

    def _is_sample(self, number: int) -> bool:
        row, numbers = self.spelling.split(self.lines[number]), self._numbers(number)
        leading = min(self.numeric | self.clocks)
        if numbers[0] is not None and (len(numbers) == 1 or len(row) <= max(self.numeric)):
            return self.spelling.decimal in row[leading]  # A lone whole number above the header is a setting.
        if len(row) <= max(self.numeric):
            return False
        if numbers[0] is None and not FAILED_SAMPLE.fullmatch(row[leading]):
            return False
        return 2 * numbers.count(None) <= len(numbers) or (self.width == 1 and number > 0)

    def _names(self, line: str) -> list[str] | None:
        """The line's cells, if it could be a header."""
        row = [line.strip(' \t"#')] if self.width == 1 else self.spelling.split(line.lstrip("#%"))
        if SETTING.search(line) or any(self.spelling.number(cell) is not None for cell in row[1:2]):
            return None
        if len(row) == self.width - 1 == max(self.numeric) > 1:
            row = ["", *row]  # R leaves out the name of its row numbers.
        # LabVIEW names a last column, Comment, that its rows leave out.
        if len(row) <= max(self.numeric) or any(row[self.width + 1 :]) or not row[max(self.numeric)]:
            return None
        return (row + [""] * self.width)[: self.width]

    def header(self, first_row: int) -> tuple[list[str], list[str]]:
        """The header's lines, and each column's name. A row of units under the names becomes part of them."""
        headers: list[str] = []
        names = [""] * self.width
        above = [line for line in self.lines[:first_row] if line.strip(' \t,;|"')]
        for line in reversed(above[-MAX_HEADER_ROWS:]):
            if not (row := self._names(line)):
                if headers:
                    break
                continue
            names = [
                f"{up} ({down.strip('()[]')})" if up and down else up or down
                for up, down in zip(row, names, strict=True)
            ]
            headers.append(line)
            if len(headers) == 2 or not _is_units(row):
                break
        return headers, [printable(name) for name in names]


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return 2 * sum(bool(UNIT.fullmatch(cell) or OTHER_UNIT.fullmatch(cell)) for cell in cells) >= len(cells)
