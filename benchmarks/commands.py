"""Every command as a user calls it, start-up included, on small and large simulated inputs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report

from bearing_data.simulator import Scenario, simulate
from bearing_edge.link.wire import Encoder

COMMAND = [sys.executable, "-m", "bearing_edge"]
# GNU time would do the same. A child of this large process would inherit its peak RSS.
TIMER = """
import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
open(sys.argv[1], "w").write(f"{used.ru_utime + used.ru_stime} {used.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
"""
SIZES = (1, 256, 300), (1, 256, 30_000), (2, 2560, 2000), (2, 2560, 20_000), (3, 10_007, 300), (8, 262_139, 12)
metrics: dict[str, float] = {}


def start(*words: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-S", "-c", TIMER, f"{words[0]}.used", *COMMAND, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def finish(label: str, process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        raise SystemExit(f"{label} failed")
    cpu_s, peak_mb = map(float, Path(process.args[4]).read_text().split())
    metrics.update({f"Command/{label}/CPU s": cpu_s, f"Command/{label}/Peak MB": peak_mb})


def timed(label: str, *words: object) -> None:
    finish(label, start(*words))


def recording(name: str, **scenario: float) -> str:
    with Path(name).open("wb") as file:
        file.writelines(map(Encoder().encode, simulate(Scenario(**scenario))))
    return name


def main() -> None:
    timed("--help", "--help")
    timed("data list", "data", "list")
    for channels, samples, snapshots in SIZES:
        size = f"{snapshots:,} snapshots of {channels} × {samples:,}"
        path = recording("life.brg", channels=channels, samples=samples, snapshots=snapshots)
        timed(f"analyze, {size}", "analyze", path)
        if samples > 256:
            replay = start("replay", path, "--link", "sensor", "--speed", 0)
            while not Path("sensor").exists() and replay.poll() is None:
                os.sched_yield()
            timed(f"record, {size}", "record", "--sensor", "sensor", "--snapshots", snapshots, "copy.brg")
            finish(f"replay, {size}", replay)
            Path("copy.brg").unlink()
    runs = [recording(f"{seed}.brg", seed=seed, snapshots=2000) for seed in range(4)]
    timed("data describe, 2,000 snapshots", "data", "describe", runs[0])
    timed("analyze --report, 2,000 snapshots", "analyze", runs[0], "--report", "report.html")
    timed("train fitted, 4 runs of 2,000", "train", "--model", "fitted", *runs, "--out", "model")
    timed("evaluate fitted, 4 runs of 2,000", "evaluate", "--model", "fitted", *runs, "--out", "results")
    timed("export fitted", "export", "model", "bundle")
    report("commands", metrics)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        main()
