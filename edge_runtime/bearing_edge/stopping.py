"""Turns SIGTERM, Ctrl-C and a closed terminal into a request to stop, so that work in hand is finished and saved."""

import signal


class Stopping:
    """Call it to learn whether it is time to stop."""

    def __init__(self) -> None:
        self._asked = False
        signal.signal(signal.SIGTERM, self.ask)
        signal.signal(signal.SIGINT, self.ask)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
            signal.signal(signal.SIGHUP, self.ask)

    def ask(self, *_: object) -> None:
        self._asked = True

    def __call__(self) -> bool:
        return self._asked
