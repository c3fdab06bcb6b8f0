"""The spelling of one line of text: its separator, its decimal mark, and what its cells mean."""

import csv
import re
import unicodedata
from dataclasses import dataclass

LONGEST_LINE = 1 << 14
SECONDS_PER_DAY = 86400
PLAIN_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.I | re.A)
GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:[{mark}]\d*)?") for mark, other in (".,", ",.")
}
CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d)(?:[.,?](\d+))?")
# A unit in brackets belongs to the word before it.
WORD = re.compile(r'"([^"]*)"|(\S+(?: [(\[][^)\]]*[)\]])?)')


def clock_s(cell: str) -> float | None:
    """Seconds since midnight. The date is left alone: no rate depends on whether the day or the month comes first."""
    if not (match := CLOCK.search(cell)):
        return None
    hours, minutes, seconds, fraction = match.groups("0")
    hour = int(hours)
    if cell.rstrip().upper().endswith(("AM", "PM")):
        hour = hour % 12 + 12 * cell.rstrip().upper().endswith("PM")
    return hour * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


@dataclass(frozen=True, slots=True)
class Spelling:
    separator: str | None
    """None for runs of white space."""
    decimal: str = "."

    def split(self, line: str) -> list[str]:
        line = line[:LONGEST_LINE].replace("\0", "\ufffd")  # The csv module takes neither.
        if self.separator is None:
            return [quoted or word for quoted, word in WORD.findall(line)]
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]

    def number(self, cell: str) -> float | None:
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if GROUPED[self.decimal].fullmatch(cell):
            cell = re.sub(rf"[^-\d{self.decimal}]", "", cell)
        elif self.decimal == "," and "." in cell:
            return None
        cell = cell.replace(self.decimal, ".")
        return float(cell) if PLAIN_NUMBER.fullmatch(cell) else None


def is_blank(line: str) -> bool:
    """An empty row as a spreadsheet saves it, or a comment."""
    content = line.strip(' \t,;|"\u00a0\x1a\n')
    return not content or (line.lstrip().startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", content))
