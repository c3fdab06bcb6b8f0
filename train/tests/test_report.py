"""The HTML report, as Chromium shows it."""

import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import sync_playwright

from bearing_data.report import Report
from bearing_data.simulator import Scenario, simulate
from bearing_edge.errors import BearingEdgeError
from bearing_edge.machine import Machine
from bearing_edge.models.bundle import load_bundles
from bearing_edge.monitor import Monitor
from bearing_edge.snapshot import Snapshot

MARKUP = '</title><img src=x onerror="document.title=1"> $x^$ {{ 7 * 7 }} & Ü'
LIFE = Scenario(seed=1, snapshots=160, interval_s=600.0, onset=0.4, stops=((0.97, 1.0),))


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser):
    """Opens a report, which may neither fetch anything nor log an error."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))

    def open_page(path):
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri(), timeout=120_000)
        return page

    yield open_page
    page.close()
    assert not trouble


def written(folder, snapshots, machine, name="pump"):
    monitor, report = Monitor(machine, load_bundles([])), Report(name, machine)
    for snapshot in snapshots:
        report.add(monitor.update(snapshot), snapshot)
    report.write(folder / "report.html", monitor)
    return folder / "report.html"


def charts(page):
    return page.evaluate("[...document.querySelectorAll('svg')].map(svg => svg.closest('section').id)")


def test_a_whole_life_has_the_verdict_first_and_then_every_chart(tmp_path, show):
    page = show(written(tmp_path, simulate(LIFE), LIFE.machine(), MARKUP))
    assert page.inner_text("h1") == MARKUP
    assert page.title().startswith(MARKUP)
    assert page.locator("img, script").count() == 0

    assert page.locator("section").first.get_attribute("id") == "verdict"
    assert "outer race fault" in page.inner_text("#verdict h2")
    assert "the last of the running machine" in page.inner_text("#verdict")
    assert charts(page) == ["trend", "life", "waveform", "spectrum", "envelope"]
    assert all(chart.bounding_box()["height"] > 200 for chart in page.locator("svg").all())
    assert "BPFO 107.4 Hz" in page.text_content("#envelope svg")  # 3.585 orders of 1797 rpm
    part, label, _, _, *depths = page.locator("#fault-lines .named td").all_inner_texts()
    assert (part, label) == ("Outer race", "BPFO")
    assert all(float(depth) > 0.05 for depth in depths)

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_analyze_reports_on_a_lone_file(tmp_path, cli, show):
    (snapshot,) = simulate(Scenario(snapshots=1, samples=76_800, channels=1, fault="inner_race", onset=0))
    soundfile.write(tmp_path / "fan.wav", snapshot.samples_g.T, 25_600, "FLOAT")
    done = cli("analyze", tmp_path / "fan.wav", "--rpm", 1797, "--bearing", 6205, "--report", tmp_path / "fan.html")
    assert done.returncode == 0, done.stderr
    page = show(tmp_path / "fan.html")
    assert page.inner_text("#verdict h2") == "Warning, inner race fault"
    assert "Unknown" in page.inner_text("#figures"), "one snapshot tells nothing of the life left"
    assert charts(page) == ["waveform", "spectrum", "envelope"]
    assert "Sidebands" in page.text_content("#envelope svg")


@pytest.mark.parametrize(
    ("snapshots", "headline"), [(1, "No bearing fault found"), (60, "Healthy")], ids=["lone", "with a baseline"]
)
def test_a_sound_bearing_with_no_machine_file(tmp_path, show, snapshots, headline):
    page = show(
        written(tmp_path, simulate(replace(LIFE, fault=None, stops=(), snapshots=snapshots, samples=25_600)), Machine())
    )
    assert page.inner_text("#verdict h2") == headline
    assert "Give the speed" in page.inner_text("#envelope")


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
def test_a_dead_sensor_is_reported_as_one(tmp_path, show, value):
    dead = (Snapshot(np.full((1, 4096), value, np.float32), 25_600.0, 10.0 * number) for number in range(3))
    page = show(written(tmp_path, dead, LIFE.machine()))
    assert page.inner_text("#verdict h2") == "Sensor fault"
    assert "envelope" not in charts(page)


def test_a_long_run_takes_bounded_memory_and_keeps_its_one_peak(tmp_path, show):
    monitor, report = Monitor(), Report("long", Machine())
    (snapshot,) = simulate(Scenario(snapshots=1, samples=256, channels=1, fault=None))
    verdict = monitor.update(snapshot)
    tracemalloc.start()
    for number in range(20_000):
        rms_g = [900.0 if number == 7777 else 0.3]
        report.add(verdict | {"snapshot": number, "age_s": 10.0 * number, "rms_g": rms_g}, snapshot)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_000_000
    report.write(tmp_path / "long.html", monitor)
    assert "750" in (ticks := show(tmp_path / "long.html").text_content("#trend svg").split()) or "800" in ticks


def test_a_report_that_cannot_be_written_says_why(tmp_path):
    with pytest.raises(BearingEdgeError, match="No such file"):
        written(tmp_path / "missing", simulate(replace(LIFE, snapshots=1, stops=())), Machine())
    with pytest.raises(BearingEdgeError, match="no snapshot"):
        written(tmp_path, [], Machine())
