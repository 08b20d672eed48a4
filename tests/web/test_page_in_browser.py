import tomllib
import zipfile

import numpy as np
import pytest

from tests.harness import free_port, wait_until
from tests.harness.browser import DESKTOP, PHONE, Browser

SQUARE = [(0.55, 0.5), (0.9, 0.5), (0.9, 0.93), (0.55, 0.93)]


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    chromium.complaints()
    yield chromium
    chromium.driver.get("about:blank")


def saved(browser):
    wait_until(lambda: not browser.js("store.isSaving"))
    return tomllib.loads(browser.js("toml.textContent"))


def near(points):
    return pytest.approx(np.array(points), abs=0.01)


def draw(browser, kind, points):
    browser.find(f"#add-{kind}").click()
    for point in points:
        browser.stroke(point)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["mouse", "touch"])
def test_drawing_moving_and_deleting(browser, serve, size):
    browser.open(serve().link, size)
    assert browser.js("document.documentElement.scrollWidth <= innerWidth")
    draw(browser, "zones", [*SQUARE, SQUARE[0]])
    assert np.array(saved(browser)["zones"]["zone1"]["points"]) == near(SQUARE)

    browser.stroke((0.72, 0.7), (0.6, 0.65), (0.52, 0.6))
    moved = np.array(SQUARE) - (0.2, 0.1)
    assert np.array(saved(browser)["zones"]["zone1"]["points"]) == near(moved)

    browser.stroke(moved[0], (0.2, 0.3), (0.005, 0.2))  # onto the border
    browser.stroke((0.525, 0.83), (0.525, 0.88), (0.525, 0.9))  # the middle of an edge makes a corner
    points = saved(browser)["zones"]["zone1"]["points"]
    assert points[0][0] == 0
    assert np.array(points) == near([(0, 0.2), moved[1], moved[2], (0.525, 0.9), moved[3]])
    browser.find("#remove-point").click()
    assert len(saved(browser)["zones"]["zone1"]["points"]) == 4

    browser.find("#add-lines").click()
    browser.stroke((0.8, 0.2), (0.8, 0.5), (0.8, 0.8))
    browser.find("#flip").click()
    assert np.array(saved(browser)["lines"]["line1"]["points"]) == near([(0.8, 0.8), (0.8, 0.2)])

    draw(browser, "masks", [(0.1, 0.1), (0.4, 0.1), (0.3, 0.3)])
    browser.find("#finish").click()
    assert list(saved(browser)) == ["zones", "lines", "masks"]
    browser.stroke((0.55, 0.6))
    browser.find("#delete").click()
    assert list(saved(browser)) == ["lines", "masks"]
    browser.find("#undo").click()
    assert list(saved(browser)) == ["zones", "lines", "masks"]
    assert browser.complaints() == []


def test_a_drawn_zone_works_at_once_and_its_name_stays_text(browser, serve, stage, broker):
    name, mqtt = '<b>Küche & "co"', broker.subscribe()
    browser.open(serve(camera__source=stage.url, **broker.settings).link)
    browser.wait_for("#broker", "connected")
    draw(browser, "zones", [*SQUARE, SQUARE[0]])
    browser.type("#shape-name", name)
    browser.type("#shape-max", "50")
    assert saved(browser)["zones"][name]["max_size"] == 0.5
    mqtt.wait_for(f"zone/{name}/occupancy", "OFF")

    stage.walk_to(0.7)
    mqtt.wait_for(f"zone/{name}/occupancy", "ON")
    browser.wait_for("#events", f"entered {name}")
    browser.wait_for("#shapes", f"{name}Occupied")
    browser.wait_for("#object-layer", "#1")
    assert browser.js("document.querySelectorAll('b').length") == 0
    browser.find("#show-foreground").click()
    wait_until(lambda: browser.js("!foreground.hidden && foreground.naturalWidth"))

    assert mqtt.command("reset", "PRESS")["ok"]
    wait_until(lambda: not saved(browser))
    assert browser.complaints() == []


def test_a_refused_change_is_explained_and_taken_back(browser, serve):
    browser.open(serve().link)
    for y in (0.2, 0.7):
        draw(browser, "lines", [(0.2, y), (0.8, y)])
    browser.type("#shape-name", "LINE1")
    browser.wait_for("#toast", "'line1' and 'LINE1'")
    browser.wait_for("#shapes", "line2")
    assert list(saved(browser)["lines"]) == ["line1", "line2"]


def test_controls_survive_a_restart_and_the_page_comes_back_by_itself(browser, serve):
    port = free_port()
    daemon = serve(web__port=port)
    browser.open(daemon.link)
    draw(browser, "lines", [(0.1, 0.1), (0.3, 0.1)])
    saved(browser)
    browser.type("#shape-inside", "3")
    browser.wait_for("#shapes", "3 inside")
    browser.find("#sensitivity").send_keys("\ue014")  # the right arrow
    wait_until(lambda: browser.js("view.sensitivity") == 51)
    browser.find("#pause").click()
    browser.wait_for("#presence", "Paused")
    daemon.stop()
    browser.wait_for("#presence", "Offline")
    assert serve(web__port=port).link == daemon.link
    browser.wait_for("#presence", "Paused")
    browser.wait_for("#shapes", "3 inside")
    assert browser.js("view.sensitivity") == 51


def test_the_button_downloads_a_clip_which_ends_whole_if_the_camera_does(browser, serve, stage, tmp_path):
    browser.open(serve(camera__source=stage.url).link)
    browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.find("#record").click()
    browser.wait_for("#record", "Recording")
    stage.walk_to(0)
    stage.unplug()
    browser.wait_for("#notice", "No picture")
    archive = tmp_path / "edgetrack-clip.zip"
    wait_until(lambda: zipfile.is_zipfile(archive))
    assert zipfile.ZipFile(archive).namelist() == ["edgetrack.toml", "clip.mp4"]
