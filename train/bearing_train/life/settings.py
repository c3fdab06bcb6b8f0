"""The settings of `general` and `fitted`."""

from pathlib import Path

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from bearing_train.loop import Training
from bearing_train.presets import Settings

PRESETS = Path(__file__).parent / "presets"


class LifeSettings(Settings):
    noises: list[PositiveFloat] = Field(min_length=1)
    """Candidates for the noise added to the standardized inputs in training. Inner folds choose one."""
    inner_folds: int = Field(ge=2)
    copies: NonNegativeInt
    """Altered copies of each recorded run."""
    simulated_runs: NonNegativeInt
    simulated_weight: NonNegativeFloat
    """How many recorded bearings all the simulated runs weigh together."""
    missed_cost: PositiveFloat
    """What a failure without any notice costs, in whole bearing lives discarded."""
    trends: str | None = None
    """A CSV table of XJTU-SY trends to train `general` on as well."""
    training: Training
