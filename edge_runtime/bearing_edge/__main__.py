"""`python -m bearing_edge` is `bearing-edge`."""

from bearing_edge.cli import main

main(prog_name="bearing-edge")
