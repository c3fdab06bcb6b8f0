"""`bearing-edge export`."""

from pathlib import Path

import click

from bearing_edge.errors import needs_extra


@click.command()
@click.argument("checkpoint", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--int8/--no-int8", default=True, help="Write int8 files beside the float ones.")
@click.option(
    "--prefer",
    type=click.Choice(["faster", "float", "int8"]),
    default="faster",
    help="Which file `run` loads; `faster` goes by this machine.",
)
@click.option(
    "--max-drift",
    type=click.FloatRange(0, 100),
    default=5.0,
    metavar="PERCENT",
    help="Keep layers in float until int8's RMS error is within this share of the outputs' spread.",
)
def export(checkpoint: Path, out: Path, int8: bool, prefer: str, max_drift: float) -> None:
    """Turn a trained model into a bundle for `run --model`.

    CHECKPOINT is a folder that `train` wrote. OUT gets ONNX and TFLite files, float and int8, each checked against
    PyTorch. If any of them fails its check, nothing is written.
    """
    if prefer == "int8" and not int8:
        raise click.UsageError("--prefer int8 needs the files that --no-int8 leaves out. Drop one of the two.")
    with needs_extra("export"):
        from bearing_train.checkpoint import load_checkpoint

        # The converters take seconds to import, so a wrong path is reported first.
        trained = load_checkpoint(checkpoint)
        from bearing_export.bundle.export import export_bundle
        from bearing_export.bundle.summary import summary

    manifest = export_bundle(
        trained,
        out,
        int8=int8,
        prefer=prefer,
        max_drift=max_drift / 100,
        progress=lambda step: click.echo(step, err=True),
    )
    click.echo(summary(manifest))
    click.echo(f"Wrote {out}. Use it with: bearing-edge run --sensor PORT --model {out}")
