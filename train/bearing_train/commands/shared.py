"""What `train`, `tune` and `evaluate` have in common."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from bearing_data.commands.options import read_options
from bearing_train.families import PACKAGES, Request

RECORDING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators: list[Callable[[Any], Any]] = [
        click.argument("paths", metavar="RECORDINGS...", nargs=-1, required=True, type=RECORDING),
        click.option("--model", type=click.Choice(list(PACKAGES)), required=True),
        click.option("--preset", default="default", help="A shipped preset's name, or a TOML file."),
        click.option(
            "--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Change one setting of the preset."
        ),
        click.option("--stopped", type=RECORDING, multiple=True, help="A run that ended before failure; repeatable."),
        click.option("--seed", type=click.IntRange(0, 2**31), default=0),
        click.option("--work", type=FOLDER, help="Keep every trained network here, for later commands to reuse."),
        read_options,
    ]
    for decorate in reversed(decorators):
        command = decorate(command)
    return command


def carry_out(job: Callable[[Request], None], **fields: Any) -> None:
    """Without --work, progress is kept beside the output until the job ends well, so the same command resumes."""
    request = Request(command=_command_line(), **fields)
    request.out.mkdir(parents=True, exist_ok=True)
    if request.work:
        job(request)
        return
    progress = request.out / f".progress-{hashlib.sha256(request.command.encode()).hexdigest()[:8]}"
    job(replace(request, work=progress))
    shutil.rmtree(progress, ignore_errors=True)


def _command_line() -> str:
    """As another machine could repeat it: the data folder goes by its variable, and --work changes no result."""
    words = sys.argv[1:]
    if "--work" in words:
        del words[words.index("--work") : words.index("--work") + 2]
    line = shlex.join(["bearing-edge", *words])
    data = os.environ.get("BEARING_EDGE_DATA")
    return re.sub(f"(?<=[ =]){re.escape(data.rstrip('/'))}", "$BEARING_EDGE_DATA", line) if data else line
