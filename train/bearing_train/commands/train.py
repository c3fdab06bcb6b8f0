"""`bearing-edge train`."""

from pathlib import Path
from typing import Any

import click

from bearing_train.commands.shared import FOLDER, carry_out, model_options
from bearing_train.families import family


@click.command()
@model_options
@click.option("--out", type=FOLDER, show_default="runs/MODEL", help="The checkpoint's folder.")
def train(model: str, out: Path | None, **fields: Any) -> None:
    """Train a model on recordings, and write a checkpoint for `export`.

    After an interruption, the same command goes on where it stopped.
    """
    out = out or Path("runs", model)
    carry_out(family(model).train, model=model, out=out, **fields)
    click.echo(f"Wrote {out}. Make a bundle of it with: bearing-edge export {out} BUNDLE")
