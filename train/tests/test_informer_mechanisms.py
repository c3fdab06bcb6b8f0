"""The shared Informer against independent references."""

import math

import pytest
import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

from bearing_train.loop import Training, fit, predict
from bearing_train.transformer.attention import Attention, MultiHead, ProbSparseAttention
from bearing_train.transformer.informer import Distilling, Informer
from bearing_train.transformer.rivals import sequence_network
from bearing_train.transformer.shape import Shape

KINDS = ["informer", "informer-stack", "transformer", "cnn", "tcn", "rnn", "lstm", "gru"]


def shape(**changes):
    sizes = {"width": 16, "heads": 2, "feedforward": 16, "encoder_layers": 2, "decoder_layers": 1, "start_tokens": 4}
    return Shape(**sizes | {"sparsity": 2, "activation": "elu", "dropout": 0.0} | changes)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("causal", [False, True])
def test_probsparse_with_all_queries_is_full_attention(causal):
    parts = torch.randn(3, 4, 2, 20, 8)
    expected = scaled_dot_product_attention(*parts, is_causal=causal)
    torch.testing.assert_close(ProbSparseAttention(20, sparsity=20, causal=causal)(*parts), expected)
    torch.testing.assert_close(Attention(20, 20, causal)(*parts), expected)


@pytest.mark.parametrize("causal", [False, True])
def test_probsparse_attends_with_the_top_queries_and_averages_for_the_rest(causal):
    query, key, value = torch.randn(3, 31, 8)
    sampled_keys = key[[0, 10, 20, 30]]  # ⌈ln 31⌉ = 4
    measure = [float((sampled_keys @ each).max() - (sampled_keys @ each).mean()) for each in query]
    top = sorted(range(31), key=measure.__getitem__)[-4:]
    expected = []
    for row in range(31):
        seen = row + 1 if causal else 31
        weights = (key[:seen] @ query[row] / math.sqrt(8)).softmax(0) if row in top else torch.ones(seen) / seen
        expected.append(weights @ value[:seen])
    actual = ProbSparseAttention(31, 1, causal)(query[None, None], key[None, None], value[None, None])
    torch.testing.assert_close(actual[0, 0], torch.stack(expected))


def test_heads_are_split_and_merged_as_in_pytorch():
    ours, theirs = MultiHead(Attention(5, 9), 16, 4), nn.MultiheadAttention(16, 4, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key.bias, ours.value.bias])
    theirs.out_proj.load_state_dict(ours.merge.state_dict())
    tokens, source = torch.randn(2, 5, 16), torch.randn(2, 9, 16)
    torch.testing.assert_close(ours(tokens, source), theirs(tokens, source, source)[0])


@pytest.mark.parametrize("length", [10, 11])
def test_distilling_is_convolution_elu_and_max_pooling(length):
    ours, tokens = Distilling(shape()), torch.randn(2, length, 16)
    linear = ours.convolution.linear
    kernel = linear.weight.unflatten(1, (3, 16)).transpose(1, 2)
    convolved = nn.functional.conv1d(tokens.transpose(1, 2), kernel, linear.bias, padding=1)
    expected = nn.functional.max_pool1d(nn.functional.elu(convolved), 3, 2, 1).transpose(1, 2)
    torch.testing.assert_close(ours(tokens), expected)


@pytest.mark.parametrize(
    ("kind", "lengths"), [("informer", [24]), ("informer-stack", [24, 24, 24]), ("transformer", [96])]
)
def test_encoders_distil_to_the_lengths_of_the_original(kind, lengths):
    network = Informer(shape(kind=kind, encoder_layers=3), 96, 3, 5, 1)
    assert [encoder(torch.randn(1, 96, 16)).shape[1] for encoder in network.encoders] == lengths


@pytest.mark.parametrize("kind", KINDS)
def test_each_network_learns_to_continue_a_ramp_whatever_its_batch(kind):
    slopes = torch.rand(640, 1, 1) * 2 - 1
    ramps = slopes * torch.linspace(-1, 1, 12)[:, None]
    training = Training(epochs=3, batch_size=32, learning_rate=1e-2, schedule="cosine")
    tensors = ramps[:576, :8], ramps[:576, 8:]
    network = fit(lambda: sequence_network(shape(kind=kind), 8, 1, 4, 1), tensors, nn.MSELoss(), training).network
    forecast = predict(network, ramps[576:, :8])
    assert (forecast - ramps[576:, 8:]).square().mean() < 0.1 * ramps[576:, 8:].var()
    torch.testing.assert_close(predict(network, ramps[576:, :8], batch_size=1), forecast)
