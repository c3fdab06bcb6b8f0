import numpy as np
import pytest

from bearing_edge.link.framed import FrameDecoder
from bearing_edge.link.wire import Encoder, encode_burst
from bearing_edge.snapshot import MAX_SAMPLES, Snapshot

FIRST, LAST, OVERRUN, RAIL = 1, 2, 4, 8
RAMP = np.arange(100)


@pytest.fixture
def bursts(frame):
    """Frames of bursts of three, 10 s apart. Each sample of burst n holds n."""

    def build(count, clock=0, counter=0, **fields):
        return [
            frame([n] * 100, clock + 10_000 * n + 100 * part, counter + 3 * n + part, flags, **fields)
            for n in range(count)
            for part, flags in enumerate((FIRST, 0, LAST))
        ]

    return build


@pytest.fixture
def stream(frame):
    """Frames of 300 samples at 1 kHz. Each sample holds its own clock."""

    def build(start, count):
        return [frame(np.arange(300) + start + 300 * n, start + 300 * n, n, dtype="<i4") for n in range(count)]

    return build


def losses(decoder):
    return decoder.lost_frames, decoder.lost_snapshots


def numbers(snapshots):
    return [int(snapshot.samples_g[0, 0]) for snapshot in snapshots]


@pytest.mark.parametrize("dtype", ["<i2", "<i4", "<f4"])
def test_every_field_is_read_and_written_as_documented(frame, decode, dtype):
    rows = np.stack([RAMP, -RAMP], axis=1)
    sent = frame(rows, 2**40, 9, FIRST | LAST | RAIL, rate=1024, scale=0.25, rpm=1500, dtype=dtype)
    (snapshot,) = decode(FrameDecoder(), sent)
    assert snapshot.samples_g.tolist() == [list(RAMP / 4), list(-RAMP / 4)]
    assert snapshot.samples_g.dtype == np.float32 and snapshot.samples_g.flags.c_contiguous
    assert (snapshot.rate_hz, snapshot.time_s, snapshot.rpm, snapshot.clipped) == (1024, 2**30, 1500, True)
    fields = {"g_per_count": 0.25, "clock": 2**40, "rpm": 1500, "flags": 11, "boot": 7, "counter": 9}
    assert encode_burst(rows.T.astype(dtype), 1024, **fields) == sent


def test_one_array_serves_every_snapshot(bursts):
    arrays = [snapshot.samples_g for snapshot in FrameDecoder().feed(b"".join(bursts(3)))]
    assert arrays[0] is arrays[1] is arrays[2]


def test_scale_and_type_may_change_within_a_burst(frame, decode):
    sent = frame([8] * 50, 0, 0, FIRST, scale=0.5) + frame([8] * 50, 50, 1, LAST, scale=2, dtype="<i4")
    assert decode(FrameDecoder(), sent)[0].samples_g.tolist() == [[4] * 50 + [16] * 50]


def test_no_flipped_bit_becomes_a_number(frame, decode):
    first, middle, last = (frame([n] * 64, 1000 * n, n, FIRST | LAST) for n in range(3))
    for bit in range(8 * len(middle)):
        damaged = bytearray(middle)
        damaged[bit // 8] ^= 1 << bit % 8
        decoder = FrameDecoder()
        assert numbers(decode(decoder, first + damaged + last)) + numbers(decoder.flush()) == [0, 2]
        assert losses(decoder) == (1, 1)


@pytest.mark.parametrize(
    ("missing", "scored", "lost"),
    [
        ([3], [0, 2, 3], (1, 1)),
        ([4], [0, 2, 3], (1, 1)),
        ([5], [0, 2, 3], (1, 1)),
        ([3, 5], [0, 2, 3], (2, 1)),
        ([3, 4, 5], [0, 2, 3], (3, 1)),
        ([5, 6], [0, 3], (2, 2)),
        ([0], [1, 2, 3], (0, 1)),
        ([0, 2], [1, 2, 3], (1, 1)),
    ],
)
def test_a_burst_with_a_missing_frame_is_dropped_and_counted(bursts, decode, missing, scored, lost):
    decoder = FrameDecoder()
    frames = [one for index, one in enumerate(bursts(4, clock=20_000)) if index not in missing]
    assert (numbers(decode(decoder, *frames)), losses(decoder)) == (scored, lost)


def test_the_counter_wraps_without_loss_and_counts_loss_across_the_wrap(bursts, decode):
    frames, decoder = bursts(3, counter=65532), FrameDecoder()
    assert (numbers(decode(decoder, *frames)), losses(decoder)) == ([0, 1, 2], (0, 0))
    decoder = FrameDecoder()
    assert (numbers(decode(decoder, *frames[:3], *frames[5:])), losses(decoder)) == ([0, 2], (2, 1))


def test_repeated_frames_and_a_repeated_burst_are_dropped(bursts, decode):
    frames, decoder = bursts(3), FrameDecoder()
    snapshots = decode(decoder, *frames[:6], *frames[3:6], frames[6], frames[6], frames[4], *frames[7:])
    assert (numbers(snapshots), losses(decoder)) == ([0, 1, 2], (0, 0))
    assert len({snapshot.boot for snapshot in snapshots}) == 1


@pytest.mark.parametrize("change", [{"boot": 8, "clock": 10**6}, {"clock": 0}, {"rate": 500.0, "clock": 10**6}])
def test_a_reboot_is_noticed_and_costs_only_the_burst_that_it_cuts(bursts, decode, change):
    before, decoder = bursts(3, counter=500), FrameDecoder()
    snapshots = decode(decoder, *before[:7], before[7][:90], b"Booting\r\n", *bursts(2, **change))
    assert (numbers(snapshots), losses(decoder)) == ([0, 1, 0, 1], (1, 1))
    assert snapshots[0].boot == snapshots[1].boot != snapshots[2].boot == snapshots[3].boot


@pytest.mark.parametrize(
    ("rows", "clock", "flags", "trouble"),
    [([1] * 99, 100, OVERRUN, "overruns"), ([1] * 99, 101, 0, ""), ([[1, 1]] * 99, 100, 0, "")],
    ids=["overrun", "clock-jump", "other-channels"],
)
def test_no_snapshot_spans_a_break(frame, decode, rows, clock, flags, trouble):
    decoder = FrameDecoder()
    assert not decode(decoder, frame(RAMP, 0, 0, FIRST), frame(rows, clock, 1, flags | LAST))
    assert losses(decoder) == (0, 1) and trouble in decoder.trouble


def test_bursts_beyond_the_limits_are_refused_with_a_reason(frame, decode):
    decoder = FrameDecoder()
    assert not decode(decoder, frame([1] * 63, 0, 0, FIRST | LAST))
    assert "Lengthen" in decoder.trouble
    assert not decode(decoder, encode_burst(np.zeros((1, MAX_SAMPLES + 1), np.int16), 1000))
    assert "Shorten" in decoder.trouble and decoder.lost_snapshots == 2


@pytest.mark.parametrize("rate", [0.0, -1.0, float("nan"), float("inf")])
def test_an_impossible_rate_is_a_bad_header(frame, decode, rate):
    assert not decode(FrameDecoder(), frame(RAMP, 0, 0, FIRST | LAST, rate=rate))


def test_a_frame_inside_a_payload_is_only_samples(frame, decode):
    inner = np.frombuffer(frame(RAMP, 0, 0, FIRST | LAST), "<i2")
    outer = frame([*inner, 0, 0], 0, 0, FIRST | LAST)
    (snapshot,) = decode(FrameDecoder(), *(outer[at : at + 1] for at in range(len(outer))))
    assert snapshot.samples_g.shape == (1, len(inner) + 2)


def test_an_idle_line_releases_a_burst_behind_a_cut_frame_but_keeps_a_stalled_one(frame, decode):
    cut, whole = frame([1] * 4000, 0, 0, FIRST | LAST)[:50], frame([2] * 64, 9000, 1, FIRST | LAST)
    stalled, decoder = frame([3] * 64, 18_000, 2, FIRST | LAST), FrameDecoder()
    assert not decode(decoder, cut + cut + whole + stalled[:70])
    assert numbers(decoder.flush()) == [2]
    assert numbers(decode(decoder, stalled[70:])) == [3]


def test_a_stream_is_cut_at_multiples_of_the_interval_on_the_sensors_clock(stream, decode):
    decoder = FrameDecoder()
    snapshots = decode(decoder, *stream(4321, 100))
    assert [snapshot.time_s for snapshot in snapshots] == [10, 20, 30]
    assert all(one.samples_g[0].tolist() == list(np.arange(1000) + 1000 * one.time_s) for one in snapshots)
    assert losses(decoder) == (0, 0)


def test_windows_shorter_than_a_frame_keep_every_sample_once(stream, decode):
    frames = stream(0, 4)
    snapshots = decode(FrameDecoder(0.08, 0.08), *(one for one in frames for _ in range(2)))
    assert np.concatenate([one.samples_g[0] for one in snapshots]).tolist() == list(range(1200))


@pytest.mark.parametrize(
    ("missing", "times_s", "lost"),
    [(range(10, 12), [0, 10, 20, 30], (2, 0)), (range(34, 35), [0, 20, 30], (1, 1)), (range(30, 80), [0, 30], (50, 2))],
)
def test_a_gap_in_a_stream_costs_the_windows_that_it_touches(stream, decode, missing, times_s, lost):
    decoder = FrameDecoder()
    snapshots = decode(decoder, *(one for index, one in enumerate(stream(0, 110)) if index not in missing))
    assert ([snapshot.time_s for snapshot in snapshots], losses(decoder)) == (times_s, lost)


def test_the_encoder_uses_int16_only_where_that_is_exact(decode):
    exact = np.float32(0.001) * np.arange(-500, 500, dtype=np.float32)[None]
    for samples_g, size in ((exact, 2036), (exact + np.float32(1e-4), 4036), (exact * np.nan, 4036)):
        sent = Encoder().encode(Snapshot(samples_g, 1000.0), 0.001)
        assert len(sent) == size
        np.testing.assert_array_equal(decode(FrameDecoder(), sent)[0].samples_g, samples_g)
