"""The validated settings of a sequence network."""

from typing import Literal

from pydantic import Field, model_validator

from bearing_train.presets import Settings

Kind = Literal["informer", "informer-stack", "transformer", "cnn", "tcn", "rnn", "lstm", "gru"]


class Shape(Settings):
    kind: Kind = "informer"
    width: int = Field(ge=2, le=2048, multiple_of=2)
    heads: int = Field(ge=1, le=64)
    feedforward: int = Field(ge=1, le=8192)
    encoder_layers: int = Field(ge=1, le=8)
    decoder_layers: int = Field(ge=1, le=8)
    start_tokens: int = Field(ge=1, le=4096)
    """How many of the latest tokens the decoder sees before its placeholders."""
    sparsity: int = Field(ge=1, le=1000)
    """Of L queries, ProbSparse attends with this many times ⌈ln L⌉."""
    activation: Literal["relu", "elu", "gelu"]
    dropout: float = Field(ge=0, lt=1)

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> "Shape":
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self
