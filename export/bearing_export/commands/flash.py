"""`bearing-edge flash`: makes a sensor of an Arduino."""

import click

from bearing_export.flash.image import Settings
from bearing_export.flash.options import firmware_options, require


@click.command()
@click.option("--port", required=True, metavar="PORT", help="The board's serial port, such as /dev/ttyUSB0.")
@firmware_options
def flash(port: str, firmware: Settings | None) -> None:
    """Write the sensor's firmware to an Arduino Nano or Uno, and wait for valid frames.

    --sensitivity and --reference are required. It needs avrdude.
    """
    from bearing_export.flash.board import flash_board

    flash_board(port, require(firmware), click.echo)
