"""A seeded simulator of a bearing's vibration over its life. Nothing that it yields was measured."""

from bearing_data.simulator.scenario import DEMO, Scenario
from bearing_data.simulator.vibration import simulate

__all__ = ["DEMO", "Scenario", "simulate"]
