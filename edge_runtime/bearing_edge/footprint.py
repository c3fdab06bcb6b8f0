"""Keeps the monitor's memory small at the start, and flat for months."""

import ctypes
import gc
import mmap
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from bearing_edge.models.bundle import Bundle

# A mapping of ONNX Runtime that is read-only and has no page of its own, so that the file holds every byte of it.
_CLEAN_MAPPING = re.compile(rb"^(\w+)-(\w+) r-[-x]p .*/onnxruntime/.*\n(?:[A-Z].*\n)*?Anonymous: +0 kB\n", re.MULTILINE)
_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


def settle(bundles: Iterable[Bundle]) -> None:
    """Call once the bundles are loaded, and before any thread starts.

    Loading a model maps 19 MB of ONNX Runtime's code, and running it needs a fraction of that. Unmapped, the rest is
    plain page cache, which the kernel gives up first; any page that is needed again comes back by itself.
    """
    gc.freeze()  # What was imported is never garbage, so spare each collection the walk through it.
    with suppress(AttributeError):  # Not glibc.
        _libc.mallopt(_M_ARENA_MAX, 1)  # The threads take turns anyway, and a heap for each would fragment apart.
    with suppress(OSError):  # Not Linux.
        for start, end in _CLEAN_MAPPING.findall(Path("/proc/self/smaps").read_bytes()):
            size = int(end, 16) - int(start, 16)
            _libc.madvise(ctypes.c_void_p(int(start, 16)), ctypes.c_size_t(size), mmap.MADV_DONTNEED)
    for bundle in bundles:  # Now, rather than at the first warning, months later.
        bundle.infer(np.zeros(bundle.input_shape, np.float32))


def trim() -> None:
    """Call now and then. Python's free lists and the holes in the heap would otherwise creep up by megabytes."""
    gc.collect()
    with suppress(AttributeError):
        _libc.malloc_trim(ctypes.c_size_t(0))
