"""What a preset of the forecaster holds."""

from pathlib import Path

from pydantic import Field, PositiveInt, model_validator

from bearing_train.loop import Training
from bearing_train.presets import Settings
from bearing_train.transformer.shape import Shape

PRESETS = Path(__file__).parent / "presets"
EXACT_STEPS = 24
"""The first steps of a forecast also follow the noise, so the linear path keeps its full rank there."""


class Design(Settings):
    """Lengths are in samples."""

    context: int = Field(ge=2)
    horizon: int = Field(ge=1, le=4096)
    attended: PositiveInt
    """The end of the context that the sequence network sees."""
    patch: PositiveInt
    """Samples to a token."""
    linear_rank: int = Field(ge=0)
    """Of the linear path beyond its first steps; 0 leaves the path out."""
    network: Shape

    @model_validator(mode="after")
    def _lengths_agree(self) -> "Design":
        if self.attended > self.context:
            raise ValueError(f"attended ({self.attended}) must not exceed context ({self.context})")
        if self.attended % self.patch or self.horizon % self.patch:
            raise ValueError(f"attended and horizon must be multiples of patch ({self.patch})")
        return self


class Data(Settings):
    samples: PositiveInt = 20_000
    """Taken from the start of each snapshot."""
    snapshots: PositiveInt = 200
    """Taken from the start of each recording, while its bearing is still sound."""
    windows: int = Field(default=12_000, ge=1, le=50_000)
    """The most to train on, evenly spaced."""
    validation_windows: int = Field(default=256, ge=1, le=50_000)


class Preset(Design):
    data: Data = Data()
    training: Training


class Sized(Design):
    """A design for a given sensor: what a checkpoint rebuilds its network from."""

    channels: PositiveInt

    @property
    def linear_widths(self) -> tuple[int, int]:
        """How many outputs of the linear path are exact, and the rank of the rest."""
        exact = self.channels * min(EXACT_STEPS, self.horizon)
        return exact, min(self.linear_rank, self.channels * self.horizon - exact)

    @classmethod
    def of(cls, design: Design, channels: int) -> "Sized":
        return cls(channels=channels, **design.model_dump(include=set(Design.model_fields)))
