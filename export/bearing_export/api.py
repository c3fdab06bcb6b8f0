"""From recordings to a deployed model, in Python. Each function does what the command of its name does."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from bearing_data.analysis import overlaid, verdicts
from bearing_data.recording import DEFAULTS, ReadOptions, open_recording
from bearing_edge.errors import BearingEdgeError, needs_extra
from bearing_edge.machine import FaultOrders, Machine
from bearing_edge.models.bundle import load_bundles
from bearing_edge.monitor import Monitor
from bearing_edge.verdict import Verdict
from bearing_export.commands.deploy import deploy as deploy_command
from bearing_train.families import Request, family

__all__ = ["BearingEdgeError", "FaultOrders", "Machine", "ReadOptions", "analyze", "deploy", "export", "train"]


def analyze(
    path: str | Path,
    machine: Machine | None = None,
    models: Iterable[str | Path] = (),
    options: ReadOptions = DEFAULTS,
) -> Iterator[Verdict]:
    """The verdict on each snapshot of one bearing's recording."""
    recording = open_recording(path, options)
    monitor = Monitor(overlaid(recording.machine, machine or Machine()), load_bundles(models))
    return (verdict for verdict, _ in verdicts(recording, monitor))


def train(
    model: str,
    recordings: Iterable[str | Path],
    out: str | Path,
    *,
    stopped: Iterable[str | Path] = (),
    settings: Mapping[str, object] | None = None,
    options: ReadOptions = DEFAULTS,
) -> Path:
    """Write a checkpoint and return its folder. `settings` change the default preset, by dotted key."""
    overrides = tuple(f"{key}={json.dumps(value)}" for key, value in (settings or {}).items())
    paths, ended_early = tuple(map(Path, recordings)), tuple(map(Path, stopped))
    family(model).train(Request(model, paths, options, Path(out), overrides=overrides, stopped=ended_early))
    return Path(out)


def export(checkpoint: str | Path, out: str | Path) -> Path:
    """Write a checked bundle and return its folder."""
    with needs_extra("export"):
        from bearing_export.bundle.export import export_bundle
        from bearing_train.checkpoint import load_checkpoint

    export_bundle(load_checkpoint(Path(checkpoint)), Path(out))
    return Path(out)


def deploy(host: str, *arguments: str | Path, models: Iterable[str | Path] = ()) -> None:
    """Install the monitor on `user@host`. `arguments` are any further ones of `bearing-edge deploy`."""
    words = [host, *(f"--model={model}" for model in models), *map(str, arguments)]
    deploy_command.main(words, "bearing-edge deploy", standalone_mode=False)
