import itertools
import os
import socket
from contextlib import closing
from dataclasses import replace

import pytest

from bearing_data.simulator import Scenario, simulate
from bearing_edge.link.wire import Encoder
from bearing_hil import FAULTS
from bearing_hil.faults import Saboteur
from bearing_hil.lines import Pty
from bearing_hil.player import play
from bearing_hil.rig import Rig

LIFE = list(simulate(Scenario(seed=1, snapshots=100, samples=256, fault=None)))


def without_losses(verdicts):
    return [{**verdict, "lost_frames": 0, "lost_snapshots": 0} for verdict in verdicts]


def test_ten_thousand_faults(rig, ports, offline, tmp_path):
    # Those that take wall time are the rarer ones.
    kinds = [
        kind for kind in FAULTS for _ in range({"unplug": 1, "stall": 50, "rate": 30, "channels": 30}.get(kind, 200))
    ]
    saboteur = Saboteur(Encoder(frame_samples=100), kinds, chance=0.75, seed=1)
    sendings, whole, ledger = [], [], []
    for number, snapshot in enumerate(itertools.cycle(LIFE)):
        sendings += saboteur.send(replace(snapshot, time_s=10.0 * number))
        if saboteur.whole:
            whole.append(saboteur.whole)
            ledger.append((saboteur.lost_frames, saboteur.lost_snapshots))
            if saboteur.injected.total() > 10_000:
                break
    assert set(saboteur.injected) == set(FAULTS)

    with closing(Pty(tmp_path / "sensor")) as line, rig() if ports else Rig(line=line) as monitor:
        play(sendings, monitor.line, baud=1_000_000, speed=0)
        verdicts = monitor.wait_for(len(whole))
        assert monitor.stop() == 0

    assert without_losses(verdicts) == offline(whole), "every whole snapshot is scored, and no other"
    assert [verdict["lost_frames"] for verdict in verdicts] == [frames for frames, _ in ledger]
    counted = [verdict["lost_snapshots"] for verdict in verdicts]
    for (before, after), (was, now) in zip(itertools.pairwise(counted), itertools.pairwise(ledger), strict=True):
        assert min(1, now[1] - was[1]) <= after - before <= now[1] - was[1]
    assert counted[-1] >= 0.99 * ledger[-1][1]


def test_a_replugged_sensor_is_found_again_with_its_state_and_no_leak(offline, tmp_path):
    with closing(Pty(tmp_path / "sensor")) as line, Rig(line=line) as rig:
        held = []
        for turn in range(1, 5):
            rig.send(LIFE[20 * turn - 20 : 20 * turn])
            rig.wait_for(20 * turn)
            status = rig.process_status()
            held.append((status["descriptors"], status["threads"]))
            line.close()
            rig.wait_until(lambda turn=turn: len(rig.verdicts) >= 21 * turn)
            assert rig.verdicts[-1]["state"] == "sensor_fault" and "disconnected" in rig.verdicts[-1]["reason"]
            line.plug()
            line.wait_for_reader()
        assert rig.scored == offline(LIFE[:80])
        assert len(set(held)) == 1


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_closed_pty_is_not_reopened_when_its_number_goes_to_another_program(tmp_path, through_a_link):
    with closing(Pty()) as line:
        (tmp_path / "sensor").symlink_to(line.name)
        with Rig("--timeout", 0.3, line=line, sensor=str(tmp_path / "sensor") if through_a_link else None) as rig:
            line.close()
            rig.wait_until(lambda: "disconnected" in rig.stderr or "has closed" in rig.stderr)
            line.plug()
            seen = len(rig.verdicts)
            rig.wait_until(lambda: len(rig.verdicts) > seen + 2)
            assert "is back:" not in rig.stderr


def test_a_flapping_link_does_not_flood_the_log():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Rig("--timeout", 600, sensor=f"socket://127.0.0.1:{server.getsockname()[1]}") as rig,
    ):
        for _ in range(4):
            server.accept()[0].close()
        assert rig.stop() == 0
        assert (len(rig.verdicts), len(rig.stderr.splitlines())) == (1, 3)


def test_a_socket_is_read_from_its_first_byte_and_reconnected(offline):
    encoder = Encoder()
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Rig(sensor=f"socket://127.0.0.1:{server.getsockname()[1]}") as rig,
    ):
        server.settimeout(120)
        for part in LIFE[:10], LIFE[10:20]:
            with server.accept()[0] as connection:
                connection.sendall(b"".join(map(encoder.encode, part)))
        assert rig.wait_for(20) == offline(LIFE[:20])


def test_a_silent_sensor_is_a_fault_that_changes_no_later_verdict(rig, offline):
    monitor = rig("--timeout", 0.3)
    monitor.send(LIFE[:60])
    monitor.wait_for(60)
    monitor.wait_until(lambda: "silent" in monitor.verdicts[-1]["reason"])
    silent = monitor.verdicts[-1]
    assert (silent["snapshot"], silent["state"], silent["age_s"]) == (None, "sensor_fault", 590)
    monitor.send(LIFE[60:])
    assert monitor.wait_for(100) == offline(LIFE)


def test_a_wrong_baud_rate_is_told_from_silence(rig):
    monitor = rig()
    monitor.line.write(os.urandom(41_000))
    monitor.wait_until(lambda: monitor.verdicts)
    assert monitor.verdicts[0]["state"] == "sensor_fault"
    assert "kB of other bytes arrived. Check --baud, or use --format text." in monitor.verdicts[0]["reason"]
    assert monitor.stop() == 0 and monitor.stderr.count("--baud") == 1
