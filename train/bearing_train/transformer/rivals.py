"""The networks that the papers compare with. Like Informer, each gives all its steps in one pass."""

from torch import Tensor, nn

from bearing_train.transformer.informer import Informer
from bearing_train.transformer.shape import Shape


class Recurrent(nn.Module):
    """A deep tanh RNN, an LSTM or a GRU, read at the last token."""

    def __init__(self, shape: Shape, features: int) -> None:
        super().__init__()
        cell = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}[shape.kind]
        self.layers = cell(features, shape.width, shape.encoder_layers, batch_first=True)
        self.summary_width = shape.width

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(tokens)[0][:, -1]


class Convolutional(nn.Module):
    """Convolutions with tanh, read at every token."""

    def __init__(self, shape: Shape, length: int, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs in [features] + [shape.width] * (shape.encoder_layers - 1):
            self.layers.extend([nn.Conv1d(inputs, shape.width, 3, padding=1), nn.Tanh()])
        self.summary_width = length * shape.width

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(tokens.transpose(1, 2)).flatten(1)


class TemporalConvolutional(nn.Module):
    """Residual causal convolutions, their dilation doubling until the last token sees the first."""

    def __init__(self, shape: Shape, length: int, features: int) -> None:
        super().__init__()
        self.entry = nn.Linear(features, shape.width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ConstantPad1d((2 << level, 0), 0.0),
                nn.Conv1d(shape.width, shape.width, 3, dilation=1 << level),
                nn.ReLU(),
                nn.Dropout(shape.dropout),
            )
            for level in range(max(1, length.bit_length() - 1))
        )
        self.summary_width = shape.width

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.entry(tokens).transpose(1, 2)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return hidden[..., -1]


class Direct(nn.Module):
    """A linear layer from a body's summary of the tokens to every step."""

    def __init__(self, body: Recurrent | Convolutional | TemporalConvolutional, steps: int, outputs: int) -> None:
        super().__init__()
        self.body = body
        self.steps = steps
        self.head = nn.Linear(body.summary_width, steps * outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.head(self.body(tokens)).unflatten(1, (self.steps, -1))


def sequence_network(
    shape: Shape, length: int, features: int, steps: int, outputs: int, stamps: int = 0
) -> Informer | Direct:
    """The network of `shape.kind`, from (batch, length, features) to (batch, steps, outputs)."""
    match shape.kind:
        case "rnn" | "lstm" | "gru":
            return Direct(Recurrent(shape, features), steps, outputs)
        case "cnn":
            return Direct(Convolutional(shape, length, features), steps, outputs)
        case "tcn":
            return Direct(TemporalConvolutional(shape, length, features), steps, outputs)
    return Informer(shape, length, features, steps, outputs, stamps)
