"""Downloads a data set, resuming what was interrupted, and unpacks it."""

import hashlib
import json
import os
import shutil
import subprocess
import time
import zipfile
import zlib
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from tqdm import tqdm

from bearing_data.datasets import cwru
from bearing_data.datasets.catalogue import CATALOGUE
from bearing_edge.errors import BearingEdgeError

TIMEOUT_S = 60
FRUITLESS_ATTEMPTS = 3
RETRY_S = 2
CHUNK_BYTES = 1 << 16
ARCHIVES = (".zip", ".7z", ".rar")
# NASA's files are archives within archives within an archive.
MAX_NESTING = 3
OTTAWA_ID = "v43hmbwxpm"
HEADERS = {"User-Agent": "bearing-edge"}


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    sha256: str | None = None


def download(name: str, folder: Path, address: str | None = None) -> None:
    dataset = CATALOGUE[name]
    if dataset.address is None:
        raise BearingEdgeError(
            f"{name} has no stable address. Download and unpack it by hand from {dataset.page}, "
            "then run `bearing-edge data import` on its folder."
        )
    address = (address or dataset.address).rstrip("/")
    if dataset.archive:
        remotes = [Remote(f"{name}.zip", f"{address}/{dataset.archive}")]
    elif name == "cwru":
        remotes = [Remote(f"{record}.mat", f"{address}/{record}.mat") for record in sorted(cwru.RATE_HZ)]
    else:
        remotes = _mendeley_files(f"{address}/{OTTAWA_ID}")
    folder.mkdir(parents=True, exist_ok=True)
    for number, remote in enumerate(remotes, 1):
        target = folder / remote.name
        if not target.exists():
            fetch(remote, target, f"{remote.name} ({number} of {len(remotes)})")
        if dataset.archive and not target.with_suffix("").exists():
            unpack(target)


def _request(url: str, headers: dict[str, str]) -> Request:
    if urlsplit(url).scheme not in ("http", "https"):
        raise BearingEdgeError(f"{url!r} is not a web address. It must begin with https:// or http://.")
    return Request(url, headers=HEADERS | headers)


def _mendeley_files(url: str) -> list[Remote]:
    try:
        with urlopen(_request(url, {}), timeout=TIMEOUT_S) as response:
            listing = [(file["filename"], file["content_details"]) for file in json.load(response)["files"]]
        return [
            Remote(Path(name).name, details["download_url"], details["sha256_hash"])
            for name, details in listing
            if name.endswith(".mat")
        ]
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        raise BearingEdgeError(
            f"Cannot list the files at {url} ({error}). Try later, or download them from {CATALOGUE['ottawa'].page}."
        ) from error


def fetch(remote: Remote, target: Path, label: str) -> None:
    """`target` appears only when whole. Until then the bytes gather beside it, for the next attempt to go on from."""
    part, version = (target.with_name(f".{target.name}.{kind}") for kind in ("part", "version"))
    part.touch()
    fruitless = furthest = 0
    with tqdm(desc=label, unit="B", unit_scale=True) as progress:
        while True:
            try:
                _transfer(remote.url, part, version, progress)
                break
            except (OSError, HTTPException) as error:
                size = part.stat().st_size
                fruitless, furthest = (0 if size > furthest else fruitless + 1), max(size, furthest)
                if fruitless == FRUITLESS_ATTEMPTS or (isinstance(error, HTTPError) and error.code < 500):
                    raise BearingEdgeError(
                        f"Cannot download {remote.url} ({error}). Run the same command again to resume, "
                        "or give a mirror with --from."
                    ) from error
                time.sleep(RETRY_S * fruitless)
    version.unlink(missing_ok=True)
    if remote.sha256 and hashlib.sha256(part.read_bytes()).hexdigest() != remote.sha256:
        part.unlink()
        raise BearingEdgeError(f"{remote.url} does not match its published checksum. Run the same command again.")
    part.replace(target)


def _transfer(url: str, part: Path, version: Path, progress: "tqdm[None]") -> None:
    have = part.stat().st_size
    headers = {"Range": f"bytes={have}-"} if have else {}
    if have and version.exists() and (known := version.read_text()):
        headers["If-Range"] = known  # If the file has changed since, the server sends all of it.
    try:
        response = urlopen(_request(url, headers), timeout=TIMEOUT_S)
    except HTTPError as error:
        if not have or error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise
        if error.headers["Content-Range"] != f"bytes */{have}":
            part.write_bytes(b"")
            _transfer(url, part, version, progress)
        return
    with response:
        if response.headers.get_content_type() == "text/html":
            raise BearingEdgeError(f"{url} gave a web page, not the file. Check for a login portal, or use --from.")
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            have = 0
        version.write_text(response.headers["ETag"] or response.headers["Last-Modified"] or "")
        progress.reset(None if response.length is None else have + response.length)
        progress.update(have)
        with part.open("ab" if have else "wb") as file:
            while chunk := response.read(CHUNK_BYTES):
                file.write(chunk)
                progress.update(len(chunk))
        if response.length:
            raise IncompleteRead(b"", response.length)


def unpack(archive: Path) -> None:
    """Into a folder of the archive's name, which appears only when all the archives within are unpacked too."""
    draft = archive.with_name(f".{archive.stem}.unpacking")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        _extract(archive, draft, archive)
        for _ in range(MAX_NESTING):
            for inner in [
                path for path in draft.rglob("*") if path.suffix in ARCHIVES and "__MACOSX" not in path.parts
            ]:
                _extract(inner, inner.parent, archive)
                inner.unlink()
        draft.rename(archive.with_suffix(""))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _extract(archive: Path, folder: Path, outermost: Path) -> None:
    damaged = f"Cannot unpack {archive.name} ({{}}). Delete {outermost}, and run the same command again."
    if archive.suffix == ".zip":
        try:
            with zipfile.ZipFile(archive) as packed:
                needed = sum(member.file_size for member in packed.infolist())
                if needed > shutil.disk_usage(outermost.parent).free:
                    raise BearingEdgeError(
                        f"{archive.name} needs {needed / 1e9:.1f} GB. Free some space, and run it again."
                    )
                packed.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise BearingEdgeError(damaged.format(error)) from error
    elif not shutil.which("unar"):
        raise BearingEdgeError(
            f"{outermost} is downloaded, but unpacking {archive.name} needs `unar`. "
            "Install it (sudo apt install unar), and run the same command again."
        )
    else:
        command = [
            "unar",
            "-quiet",
            "-force-overwrite",
            "-no-directory",
            "-o",
            *map(os.path.abspath, (folder, archive)),
        ]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            raise BearingEdgeError(damaged.format((done.stdout + done.stderr).strip()[-200:]))
