from dataclasses import astuple

import pytest

from bearing_edge.errors import BearingEdgeError
from bearing_edge.machine import FaultOrders, Machine
from bearing_edge.machine_file import read_machine

PUMP = """name = "pump-3"
rpm = 1797
lead_time_h = 72
[bearing]
bpfo = 3.585
bpfi = 5.415
bsf = 2.357
ftf = 0.398
"""
GEOMETRY = "[bearing]\nballs = 9\nball_diameter_mm = 7.94\npitch_diameter_mm = 39.04\n"


def read(tmp_path, content):
    (tmp_path / "pump.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_machine(tmp_path / "pump.toml")


@pytest.mark.parametrize(
    "content",
    [
        PUMP,
        "\ufeff" + PUMP.replace("\n", "\r\n"),
        PUMP.replace("rpm", "RPM").replace("[bearing]", "[Bearing]").replace("lead_time_h", "lead-time-h"),
        PUMP.replace("1797", '"1797"'),
        PUMP + 'type = "6205"\nballs = 9\nball_diameter_mm = 7.94\npitch_diameter_mm = 39.04\n',
    ],
)
def test_ordinary_spellings(tmp_path, content):
    assert read(tmp_path, content) == Machine("pump-3", 1797, 72, bearing=FaultOrders(3.585, 5.415, 2.357, 0.398))


@pytest.mark.parametrize("content", [GEOMETRY, "bearing = 6205", '[bearing]\ntype = "SKF 6205-2RS/C3"'])
def test_geometry_and_type_give_the_published_orders(tmp_path, content):
    assert astuple(read(tmp_path, content).bearing) == pytest.approx((3.585, 5.415, 2.357, 0.398), abs=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("#" * 100_000, "no machine file"),
        (PUMP.encode("utf-16"), "line 1: this is not UTF-8"),
        (PUMP.replace("1797", "1797,5"), r"line 2.*decimal point"),
        (PUMP.replace("1797", "1.797"), "line 2: rpm must be from 6"),
        (PUMP.replace("1797", '"1797 rpm"'), "line 2: rpm must be a plain number"),
        (PUMP.replace("1797", "nan"), "line 2: rpm"),
        (PUMP.replace("1797", "true"), "line 2: rpm"),
        (PUMP.replace("rpm", "speed"), "line 2: 'speed' is not a setting"),
        (PUMP.replace("pump-3", "a\\nb"), "line 1: name must be one line"),
        ("RPM = 1500\n" + PUMP, "given twice"),
        (PUMP + 'iso_class = "medium-rigid"', r"line 9: .* above the \[bearing\]"),
        ('iso_class = "II"', "line 1: iso_class must be one of medium-rigid"),
        (PUMP.replace("[bearing]\n", ""), r"line 4: .* below a \[bearing\]"),
        (PUMP.replace("[bearing]", "[[bearing]]"), "one bearing"),
        (PUMP.replace("3.585", "107.4"), "line 5: .*shaft orders"),
        (PUMP.replace("0.398", "11.9"), "line 8: .*shaft orders"),
        (PUMP.replace("3.585", "5.5"), "swapped"),
        (PUMP.replace("bsf = 2.357\n", ""), "line 4: The bearing lacks bsf"),
        (PUMP + "balls = 12\nball_diameter_mm = 7.94\npitch_diameter_mm = 39.04", "disagree"),
        (GEOMETRY.replace("39.04", "1.537"), "line 3: .* do not fit"),
        (GEOMETRY.replace("balls = 9", "balls = 9.5"), "whole number"),
        ('bearing = "6206"', "line 1: The bearing '6206' is not one of"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_file_line_and_cause(tmp_path, content, message):
    with pytest.raises(BearingEdgeError, match=rf"pump\.toml.*{message}"):
        read(tmp_path, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(BearingEdgeError, match=r"absent\.toml: No such file"):
        read_machine(tmp_path / "absent.toml")
