"""WAV and FLAC, through libsndfile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bearing_data.formats.table import BLOCK_ROWS, HEAD_ROWS, Table
from bearing_edge.errors import BearingEdgeError, needs_extra
from bearing_edge.snapshot import Floats


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with needs_extra("files"):
        import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        raise BearingEdgeError(
            f"{path} is not a whole WAV or FLAC file ({error.error_string.rstrip('.')}). Copy or export it again."
        ) from error


def open_audio(path: Path) -> Table:
    def blocks(columns: Sequence[int]) -> Iterator[Floats]:
        with _opened(path) as sound:
            everything = list(columns) == list(range(sound.channels))
            while len(block := sound.read(BLOCK_ROWS, "float32", always_2d=True)):
                yield block if everything else block[:, columns]

    with _opened(path) as sound:
        head = sound.read(HEAD_ROWS, "float32", always_2d=True)
        return Table(path, [""] * sound.channels, head, blocks, rate_hz=float(sound.samplerate), audio=True)
