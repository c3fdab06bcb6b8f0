"""The firmware's settings as options, for `flash` and for `deploy --flash`."""

import functools
from collections.abc import Callable
from typing import Any

import click

from bearing_edge.link.options import Between
from bearing_export.flash.image import Settings


def firmware_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options to a command, which gets them as `firmware`: None if the scale was not given."""

    @click.option(
        "--sensitivity",
        type=Between(1, 20_000),
        metavar="MV_PER_G",
        help="The accelerometer's, in mV/g: 40 for an ADXL1002 at 5 V.",
    )
    @click.option("--reference", type=Between(0.25, 5.5), metavar="VOLTS", help="The voltage on the ADC's VREF pin.")
    @click.option("--burst", type=Between(1, 60), default=Settings.burst_s, metavar="S", help="Length of a snapshot.")
    @click.option(
        "--interval",
        type=Between(1, 86_400),
        default=Settings.interval_s,
        metavar="S",
        help="From one snapshot's start to the next.",
    )
    @functools.wraps(command)
    def gathered(
        sensitivity: float | None, reference: float | None, burst: float, interval: float, **others: Any
    ) -> None:
        command(
            firmware=Settings(sensitivity, reference, burst, interval) if sensitivity and reference else None, **others
        )

    return gathered


def require(firmware: Settings | None) -> Settings:
    if firmware is None:
        raise click.UsageError(
            "Give both --sensitivity and --reference: every reading in g depends on them, so they have no default. "
            "For an ADXL1002 and an ADC on the same 5 V supply: --sensitivity 40 --reference 5"
        )
    return firmware
