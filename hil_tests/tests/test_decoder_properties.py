"""`make fuzz` runs these with many more examples."""

import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearing_edge.link.assembly import Layout
from bearing_edge.link.framed import FrameDecoder
from bearing_edge.link.pcm import PcmDecoder
from bearing_edge.link.text import TextDecoder
from bearing_edge.link.wire import Encoder
from bearing_edge.snapshot import Snapshot
from bearing_hil import FAULTS
from bearing_hil.faults import Saboteur
from bearing_hil.sending import as_pcm, as_text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SEEDS = st.integers(0, 2**32)
CHUNKS = st.lists(st.integers(1, 40) | st.integers(1, 9000), min_size=1, max_size=6)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 600), st.binary(max_size=12) | st.just(b"BRG1")), max_size=6)


@st.composite
def recordings(draw, samples=st.integers(64, 400), gap_s=10):  # noqa: B008
    random = np.random.default_rng(draw(SEEDS))
    shape = draw(st.integers(1, 8)), draw(samples)
    count = draw(st.integers(1, 12))
    return [Snapshot(random.standard_normal(shape, np.float32), 1000.0, gap_s * n) for n in range(count)]


@st.composite
def wild_frames(draw):
    """A right CRC around fields that no sensor should send."""
    kind, channels, samples = (
        draw(st.integers(0, 4)),
        draw(st.sampled_from([0, 1, 1, 2, 9])),
        draw(st.sampled_from([0, 1, 64, 64])),
    )
    rate, scale, rpm = (draw(st.just(64.0) | st.just(64.0) | st.floats(width=32)) for _ in range(3))
    clock = draw(st.integers(0, 4).map(lambda n: 64 * n) | st.integers(0, 2**64 - 1))
    tail = draw(st.tuples(st.integers(0, 3) | st.integers(0, 255), st.integers(0, 1), st.integers(0, 4)))
    body = struct.pack("<4sBBHffQfBBH", b"BRG1", kind, channels, samples, rate, scale, clock, rpm, *tail)
    body += np.random.default_rng(draw(SEEDS)).bytes(channels * samples * (2 if kind == 1 else 4))
    return body + struct.pack("<I", zlib.crc32(body))


def essence(snapshot):
    return snapshot.samples_g.shape, snapshot.samples_g.tobytes(), snapshot.rate_hz, snapshot.time_s


def decoded(decoder, data, chunks=(1 << 30,)):
    """Each snapshot, with the losses counted by then."""
    found, at, turn = [], 0, 0
    while True:
        chunk = data[at : at + chunks[turn % len(chunks)]]
        for snapshot in decoder.feed(chunk) if chunk else decoder.flush():
            found.append((essence(snapshot), decoder.lost_frames, decoder.lost_snapshots))
        if not chunk:
            return found
        at, turn = at + len(chunk), turn + 1


def edited(data, edits):
    for where, removed, inserted in edits:
        at = int(where * len(data))
        data = data[:at] + inserted + data[at + removed :]
    return data


@given(recordings(), st.integers(20, 256), CHUNKS)
def test_bursts_arrive_exactly_in_any_chunks(snapshots, frame_samples, chunks):
    data = b"".join(map(Encoder(frame_samples).encode, snapshots))
    assert decoded(FrameDecoder(), data, chunks) == [(essence(one), 0, 0) for one in snapshots]


@given(recordings(), st.integers(20, 256), EDITS, CHUNKS)
def test_any_damage_costs_only_the_bursts_that_it_touches(snapshots, frame_samples, edits, chunks):
    bursts = list(map(Encoder(frame_samples).encode, snapshots))
    data = edited(b"".join(bursts), edits)
    found = decoded(FrameDecoder(), data, chunks)
    assert found == decoded(FrameDecoder(), data)
    arrived = [one for one, _, _ in found]
    assert arrived == [essence(one) for one in snapshots if essence(one) in arrived]
    assert all(essence(one) in arrived for one, burst in zip(snapshots, bursts, strict=True) if burst in data)
    assert all(lost <= len(snapshots) - len(found) for _, _, lost in found)


@given(recordings(), st.integers(20, 256), SEEDS, CHUNKS)
def test_every_injected_loss_is_counted(snapshots, frame_samples, seed, chunks):
    saboteur, data, expected = Saboteur(Encoder(frame_samples), FAULTS, 0.8, seed), b"", []
    for snapshot in snapshots:
        data += b"".join(sending.data for sending in saboteur.send(snapshot))
        if saboteur.whole:
            expected.append((essence(saboteur.whole), saboteur.lost_frames, saboteur.lost_snapshots))
    found = decoded(FrameDecoder(), data, chunks)
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert all(
        ours[2] <= true[2] and (ours[2] > 0) == (true[2] > 0) for ours, true in zip(found, expected, strict=True)
    )


@given(recordings(), st.integers(20, 256), EDITS, CHUNKS)
def test_no_window_of_a_stream_spans_a_gap(snapshots, frame_samples, edits, chunks):
    whole = np.concatenate([snapshot.samples_g for snapshot in snapshots], axis=1)
    data = edited(b"".join(map(Encoder(frame_samples, continuous=True).encode, snapshots)), edits)
    skipped = set()
    for number, ((_, values, _, time_s), _, lost) in enumerate(decoded(FrameDecoder(0.07, 0.1), data, chunks)):
        start = round(time_s * 1000)
        assert start % 100 == 0 and values == whole[:, start : start + 70].tobytes()
        skipped.add(start // 100 - number - lost)
    assert len(skipped) <= 1, "every window after the first that was heard is either scored or counted"


@given(st.lists(wild_frames(), max_size=12), CHUNKS)
def test_wild_frames_give_only_snapshots_that_can_be_scored(frames, chunks):
    found = decoded(FrameDecoder(1, 1), b"".join(frames), chunks)
    assert found == decoded(FrameDecoder(1, 1), b"".join(frames))
    for ((channels, samples), _, rate_hz, time_s), _, _ in found:
        assert 1 <= channels <= 8 and samples >= 64 and 0 < rate_hz < np.inf and 0 <= time_s < np.inf


@given(recordings(st.just(125), 0.125), CHUNKS)
def test_text_and_pcm_arrive_exactly_in_any_chunks(snapshots, chunks):
    pcm = PcmDecoder(Layout(3, len(snapshots[0].samples_g), 1000.0, 1.0), 0.125, 0.125)
    for decoder, sendings in (TextDecoder(1000.0, 1.0, 0.125, 0.125), as_text(snapshots)), (pcm, as_pcm(snapshots)):
        found = decoded(decoder, b"".join(sending.data for sending in sendings), [*chunks, 500])
        assert found == [(essence(one), 0, 0) for one in snapshots]


@given(
    recordings(st.just(64)),
    st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 9), st.text("019.-+eE,:_#x \r\n\x0b\xa0", max_size=5).map(str.encode)
        ),
        max_size=8,
    ),
    CHUNKS,
)
def test_damaged_text_reads_the_same_in_any_chunks(snapshots, edits, chunks):
    data = edited(b"".join(sending.data for sending in as_text(snapshots)), edits)
    whole, chunked = (decoded(TextDecoder(64.0, 1.0, 1, 1), data, sizes) for sizes in ([len(data)], [*chunks, 300]))
    assert whole == chunked
