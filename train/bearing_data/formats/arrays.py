"""NPY files, and the arrays that MAT files hold."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearing_data.formats.table import BLOCK_ROWS, HEAD_ROWS, MAX_COLUMNS, Table
from bearing_edge.errors import BearingEdgeError

Column = Callable[[slice], NDArray[Any]]
"""Reads a stretch of one column."""


def split_columns(path: Path, shape: Sequence[int], read: Callable[[tuple[Any, ...]], NDArray[Any]]) -> list[Column]:
    """The columns of an array that `read` indexes. Time runs along its longer axis."""
    long_axes = [axis for axis, size in enumerate(shape) if size > 1]
    time_axis = int(np.argmax(shape)) if long_axes else 0
    width = int(np.prod(shape)) // shape[time_axis] if long_axes else 0
    if not 1 <= len(long_axes) <= 2 or not 1 <= width <= MAX_COLUMNS:
        raise BearingEdgeError(
            f"{path} holds an array of shape {tuple(shape)}. "
            f"Save the samples as one vector, or as a matrix of at most {MAX_COLUMNS} channels."
        )

    def column(index: int) -> Column:
        return lambda rows: read(
            tuple(rows if axis == time_axis else index * (size > 1) for axis, size in enumerate(shape))
        )

    return [column(index) for index in range(width)]


def array_table(path: Path, names: list[str], columns: list[Column], length: int) -> Table:
    def block(chosen: Sequence[int], rows: slice) -> NDArray[np.float64]:
        return np.stack([columns[index](rows) for index in chosen], axis=1, dtype=np.float64)

    def blocks(chosen: Sequence[int]) -> Iterator[NDArray[np.float64]]:
        return (block(chosen, slice(start, start + BLOCK_ROWS)) for start in range(0, length, BLOCK_ROWS))

    return Table(path, names, block(range(len(columns)), slice(HEAD_ROWS)), blocks)


def open_npy(path: Path) -> Table:
    # A mapping keeps every page that it has touched, so each block gets a new one.
    def mapped() -> NDArray[Any]:
        return np.lib.format.open_memmap(path, mode="r")

    try:
        array = mapped()
    except ValueError as error:
        raise BearingEdgeError(f"{path} is not a whole NPY file of numbers ({error}). Save it again.") from error
    fields = [name for name in array.dtype.names or () if array.dtype[name].kind in "fiu"]
    if fields and array.ndim == 1:

        def field(name: str) -> Column:
            return lambda rows: mapped()[name][rows]

        return array_table(path, fields, [field(name) for name in fields], len(array))
    if array.dtype.kind not in "fiu":
        raise BearingEdgeError(f"{path} holds values of type {array.dtype}. Save the samples as real numbers.")
    columns = split_columns(path, array.shape, lambda index: mapped()[index])
    return array_table(path, [""] * len(columns), columns, max(array.shape))
