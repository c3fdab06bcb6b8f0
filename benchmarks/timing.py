"""Timing and reporting that every benchmark shares."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bearing_data.results import write_results
from bearing_train.results import refresh_pages

RESULTS = Path(__file__).resolve().parents[1] / "docs" / "results"


def compare(rivals: Mapping[str, Callable[[], object]], rounds: int = 7, round_s: float = 0.05) -> dict[str, float]:
    """CPU seconds per call, the best of several rounds. Rivals take turns, so that they meet the same load."""
    best = dict.fromkeys(rivals, float("inf"))
    for call in rivals.values():
        call()
    for _ in range(rounds):
        for name, call in rivals.items():
            calls, start = 0, time.process_time()
            while (spent := time.process_time() - start) < round_s:
                for _ in range(batch := calls or 1):
                    call()
                calls += batch
            best[name] = min(best[name], spent / calls)
    return best


def report(name: str, metrics: Mapping[str, float]) -> None:
    for key, value in metrics.items():
        print(f"{name:10} {key:60} {value:12.4g}")
    write_results(RESULTS / f"bench-{name}.json", f"python benchmarks/{name}.py", metrics)
    refresh_pages(RESULTS)
