"""`bearing-edge data`. Downloads are from a server on loopback; no publisher's address is fetched."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from click.testing import CliRunner

from bearing_data.datasets import download
from bearing_edge.cli import main
from bearing_edge.errors import BearingEdgeError

CONTENT = np.random.default_rng(0).bytes(300_000)


class Mirror(BaseHTTPRequestHandler):
    """Serves `server.files`, and hangs up after each of `server.cuts` bytes in turn."""

    def do_GET(self):
        server = self.server
        if (body := server.files.get(self.path)) is None:
            return self.send_error(404)
        tag, start = f'"{hashlib.sha256(body).hexdigest()}"', 0
        if server.ranges and self.headers["Range"] and self.headers["If-Range"] in (None, tag):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        server.starts.append(start)
        self.send_response(416 if start >= len(body) else 206 if start else 200)
        if start:
            span = "*" if start >= len(body) else f"{start}-{len(body) - 1}"
            self.send_header("Content-Range", f"bytes {span}/{len(body)}")
        self.send_header("Content-Length", len(body[start:]))
        self.send_header("Content-Type", "text/html" if body.startswith(b"<html") else "application/octet-stream")
        self.send_header("ETag", tag)
        self.end_headers()
        return self.wfile.write(body[start:][: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_S", 0)
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.cuts, server.starts, server.ranges = {"/a": CONTENT}, [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def invoke(*args):
    return CliRunner().invoke(main, ["data", *map(str, args)], catch_exceptions=False)


def fetch(mirror, folder):
    download.fetch(download.Remote("a", f"{mirror.url}/a"), folder / "a", "a")
    assert [path.name for path in folder.iterdir()] == ["a"]
    return (folder / "a").read_bytes()


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(("ranges", "starts"), [(True, [0, 100_000, 150_000]), (False, [0, 0, 0])])
def test_a_broken_connection_is_resumed(mirror, tmp_path, ranges, starts):
    mirror.cuts, mirror.ranges = [100_000, 50_000], ranges
    assert fetch(mirror, tmp_path) == CONTENT
    assert mirror.starts == starts


@pytest.mark.parametrize(("later", "start"), [(CONTENT, 100_000), (CONTENT[::-1], 0)], ids=["same", "changed"])
def test_a_later_command_resumes_only_the_same_file(mirror, tmp_path, later, start):
    mirror.cuts = [100_000, 0, 0, 0]
    with pytest.raises(BearingEdgeError, match="again to resume"):
        fetch(mirror, tmp_path)
    assert not (tmp_path / "a").exists()
    mirror.files["/a"] = later
    assert fetch(mirror, tmp_path) == later
    assert mirror.starts[-1] == start


@pytest.mark.parametrize("extra", [b"", b"too long"])
def test_a_part_that_needs_no_more(mirror, tmp_path, extra):
    (tmp_path / ".a.part").write_bytes(CONTENT + extra)
    assert fetch(mirror, tmp_path) == CONTENT


def test_phm2012_from_download_to_import(mirror, tmp_path):
    run = {f"Learning_set/Bearing2_1/acc_0000{n}.csv": "9,39,39,65664,0.552,-0.146\n" * 2560 for n in (1, 2, 3)}
    inner = zipped({"Training_set.zip": zipped(run)})
    mirror.files["/10.+FEMTO+Bearing.zip"] = zipped({"10. FEMTO Bearing/FEMTOBearingDataSet.zip": inner})
    assert "100%" in invoke("download", "phm2012", tmp_path / "phm", "--from", mirror.url).output
    assert invoke("download", "phm2012", tmp_path / "phm", "--from", mirror.url).exit_code == 0
    assert mirror.starts == [0]
    assert invoke("list", tmp_path / "phm").output.split()[:4] == ["Bearing2_1", "phm2012", "3", "files"]
    described = invoke("describe", tmp_path / "phm").output
    assert "2 x 2560 samples at 25600 Hz" in described and "1650 rpm" in described
    assert "3 snapshots over 20 s" in invoke("import", tmp_path / "phm").output


def test_cwru_is_fetched_file_by_file(mirror, tmp_path):
    mirror.files = {f"/{number}.mat": b"MATLAB %d" % number for number in range(97, 3009)}
    assert invoke("download", "cwru", tmp_path / "cwru", "--from", mirror.url).exit_code == 0
    assert len(list((tmp_path / "cwru").iterdir())) == 161
    assert (tmp_path / "cwru/3008.mat").read_bytes() == b"MATLAB 3008"


@pytest.mark.parametrize("served", [CONTENT, CONTENT[1:]], ids=["whole", "damaged"])
def test_ottawa_is_checked_against_its_listing(mirror, tmp_path, served):
    details = {"download_url": f"{mirror.url}/a", "sha256_hash": hashlib.sha256(CONTENT).hexdigest()}
    listing = {"files": [{"filename": "healthy/H-A-1.mat", "content_details": details}]}
    mirror.files = {"/a": served, "/v43hmbwxpm": json.dumps(listing).encode()}
    done = invoke("download", "ottawa", tmp_path, "--from", mirror.url)
    assert (tmp_path / "H-A-1.mat").exists() == ("checksum" not in done.output) == (served == CONTENT)


@pytest.mark.parametrize(
    ("name", "served", "message"),
    [
        ("xjtu-sy", None, "by hand from https://"),
        ("ottawa", None, "Cannot list"),
        ("ims", None, "404"),
        ("ims", b"<html>Sign in", "a web page"),
        ("ims", b"not a zip", "Cannot unpack"),
        ("ims", zipped({"4. Bearings/IMS.7z": b"7z"}), "apt install unar"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_download_names_the_fix(mirror, tmp_path, monkeypatch, name, served, message):
    monkeypatch.setenv("PATH", "")
    mirror.files["/4.+Bearings.zip"] = served
    done = invoke("download", name, tmp_path, "--from", mirror.url)
    assert done.exit_code == 1 and message in done.output
    assert not (tmp_path / name).exists()


def test_the_catalogue():
    names = [line.split()[0] for line in invoke("list").output.splitlines()]
    assert names == ["phm2012", "xjtu-sy", "ims", "cwru", "ottawa"]
    assert "Qiu et al." in invoke("describe", "ims").output


def test_clearing_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    np.savetxt(tmp_path / "pump.csv", np.random.default_rng(0).normal(size=100))
    invoke("import", tmp_path / "pump.csv", "--rate", 1000)
    assert len(list(tmp_path.rglob("*.snapshots"))) == 1
    invoke("clear-cache")
    assert [path.name for path in tmp_path.rglob("*.*")] == ["pump.csv"]
