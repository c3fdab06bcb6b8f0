"""MATLAB files: the longest arrays are the columns, and scalars may give the rate and the speed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bearing_data.formats.arrays import Column, array_table, split_columns
from bearing_data.formats.table import MAX_COLUMNS, Table
from bearing_edge.errors import BearingEdgeError, needs_extra
from bearing_edge.snapshot import MIN_SAMPLES

# Files before version 7.3 can only be loaded whole.
MAX_LOADED_BYTES = 1 << 30
RATE_NAME = re.compile(r"(fs|sr|sf|srate|f_?sampl?e?|sampl(e|ing)_?(rate|freq(uency)?))(_?hz)?", re.I)
# A last resort: in the MFPT files this is the shaft's rate.
LOOSE_RATE_NAME = re.compile(r"rate(_?hz)?", re.I)
PERIOD_NAME = re.compile(r"dt(_s)?|tinterval", re.I)
SPEED_NAME = re.compile(r"(shaft_?|speed_?)?rpm", re.I)
UNITS_NAME = re.compile(r"units?", re.I)


def load_variables(path: Path) -> dict[str, Any]:
    """Every array and string in the file, by its dotted path through structs and cells."""
    with needs_extra("files"):
        import scipy.io

    with path.open("rb") as file:
        try:
            if scipy.io.matlab.matfile_version(file)[0] == 2:
                with needs_extra("files"):
                    import h5py
                return dict(_leaves(h5py.File(path), ""))
            if path.stat().st_size > MAX_LOADED_BYTES or _unpacked_bytes(scipy.io.whosmat(file)) > MAX_LOADED_BYTES:
                raise BearingEdgeError(
                    f"{path} holds over {MAX_LOADED_BYTES >> 30} GB, the limit for this MAT version. "
                    "Save it with -v7.3, or as WAV or NPY: those are read in pieces."
                )
            return dict(_leaves(scipy.io.loadmat(file, simplify_cells=True), ""))
        except BearingEdgeError:
            raise
        except Exception as error:  # scipy reports damage with whatever its parser happens to trip on.
            raise BearingEdgeError(f"{path} is not a whole MAT file ({error}). Copy or save it again.") from error


def _unpacked_bytes(listing: list[tuple[str, tuple[int, ...], str]]) -> int:
    sizes = {"single": 4, "int32": 4, "int16": 2}
    return sum(int(np.prod(shape)) * sizes.get(kind, 8) for _, shape, kind in listing)


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key in value:
            if not key.startswith(("__", "#")):
                yield from _leaves(value[key], f"{name}.{key}".lstrip("."))
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, f"{name}.{number}")
    elif isinstance(value, str):
        yield name, value
    elif getattr(value, "attrs", {}).get("MATLAB_class") == b"char":
        yield name, "".join(map(chr, np.ravel(value)))
    elif (array := value if hasattr(value, "dtype") else np.asarray(value)).dtype.kind in "fiu":
        yield name, array


def _named(variables: Mapping[str, Any], pattern: re.Pattern[str]) -> list[Any]:
    return [value for name, value in variables.items() if pattern.fullmatch(name.rpartition(".")[2])]


def scalar(variables: Mapping[str, Any], pattern: re.Pattern[str]) -> float | None:
    """The positive value of the variables with such a name, if they agree."""
    values = {float(np.ravel(v)[0]) for v in _named(variables, pattern) if getattr(v, "size", 0) == 1}
    return value if len(values) == 1 and 0 < (value := values.pop()) < np.inf else None


def mat_table(path: Path, variables: Mapping[str, Any], channels: Sequence[int | str] = ()) -> Table:
    """The arrays as long as the one that `channels` names, else the longest."""
    lengths = {name: max(getattr(value, "shape", ()), default=0) for name, value in variables.items()}
    length = next(
        (lengths[name] for name in channels if isinstance(name, str) and name in lengths),
        max(lengths.values(), default=0),
    )
    if length < MIN_SAMPLES:
        raise BearingEdgeError(
            f"{path} holds no real array of at least {MIN_SAMPLES} samples (it has: {', '.join(variables) or 'none'}). "
            "Save the samples as a plain numeric array, not as a table or timeseries object."
        )
    names: list[str] = []
    columns: list[Column] = []
    for name, array in variables.items():
        if lengths[name] == length:
            split = split_columns(path, array.shape, array.__getitem__)
            names += [name] if len(split) == 1 else [f"{name}:{number + 1}" for number in range(len(split))]
            columns += split
    if len(columns) > MAX_COLUMNS:
        raise BearingEdgeError(f"{path} holds {len(columns)} signals; the limit is {MAX_COLUMNS}. Save fewer.")
    table = array_table(path, names, columns, length)
    period_s = scalar(variables, PERIOD_NAME)
    table.rate_hz = (
        scalar(variables, RATE_NAME) or (period_s and round(1 / period_s, 4)) or scalar(variables, LOOSE_RATE_NAME)
    )
    table.rpm = scalar(variables, SPEED_NAME)
    table.titles = "\n".join(f"units: {text}" for text in _named(variables, UNITS_NAME) if isinstance(text, str))
    return table
