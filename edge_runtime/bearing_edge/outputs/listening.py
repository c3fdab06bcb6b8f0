"""Opening a TCP port, or saying why not."""

import socket

from bearing_edge.errors import BearingEdgeError
from bearing_edge.outputs.options import Address


def listen(address: Address, option: str) -> socket.socket:
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        fix = (
            "A port below 1024 needs CAP_NET_BIND_SERVICE; or choose a higher one"
            if isinstance(error, PermissionError)
            else "Choose a free port, and an address that this computer has"
        )
        raise BearingEdgeError(f"{option} cannot listen on {address}: {cause}. {fix}.") from error
