"""Put a bundle on disk, without ever harming the one that is there."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.bundle import Bundle
from bearing_edge.models.manifest import MANIFEST, NETWORK_FILES, VECTORS, Manifest, checksum, seal


def check_destination(out: Path) -> None:
    if out.is_file() or ((out / MANIFEST).exists() and not (out / VECTORS).exists()):
        raise BearingEdgeError(f"{out} holds something other than a bundle. Give a new folder, or a bundle to replace.")


def write_bundle(out: Path, manifest: Manifest, contents: Mapping[str, bytes]) -> None:
    """Add the checksums, load each network as the device will, and only then move the files into `out`."""
    files = {
        name: {"bytes": len(content), "crc32": checksum(content), **manifest["files"].get(name, {})}
        for name, content in contents.items()
    }
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".export-") as folder:
        staged = {**contents, MANIFEST: seal({**manifest, "files": files})}
        for name, content in staged.items():
            Path(folder, name).write_bytes(content)
        for name in NETWORK_FILES:
            if name in contents:
                precision, backend = name.split(".")
                Bundle(folder, backend, precision)
        for name in staged:
            Path(folder, name).replace(out / name)
    for name in set(NETWORK_FILES) - set(contents):
        (out / name).unlink(missing_ok=True)
