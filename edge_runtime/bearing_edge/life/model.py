from bearing_edge.life.history import History
from bearing_edge.models.bundle import Bundle
from bearing_edge.verdict import Life


class LifeModel:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    def estimate(self, history: History) -> tuple[Life, bool]:
        raise NotImplementedError
