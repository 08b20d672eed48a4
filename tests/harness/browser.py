"""Headless Chromium and Firefox, driven by mouse and by touch."""

import os
import shutil

import pytest

from tests.harness import wait_until

DESKTOP, PHONE = (1280, 800), (390, 844)
CONTROL, ENTER, DELETE, RIGHT = "\ue009", "\ue007", "\ue017", "\ue014"  # WebDriver's keys
QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "dom.w3c_touch_events.enabled": 1,
}
COLLECT_ERRORS = """
window.errors = [];
for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
  addEventListener(kind, (event) => errors.push(String(event.message ?? event.reason ?? event.blockedURI)));
}
"""


class Browser:
    """What the two have in common. Files are saved in `downloads`."""

    def __init__(self, downloads):
        self.downloads, self._is_touch = downloads, False
        self.driver = self._start(pytest.importorskip("selenium.webdriver"))

    def open(self, url, size=DESKTOP, *, wait=True):
        self._is_touch = size == PHONE
        self._resize(*size)
        self.driver.get(url)
        self.driver.execute_script(COLLECT_ERRORS)
        if wait:
            wait_until(lambda: self.js("document.querySelector('#picture').naturalWidth"), "the picture")
        return self

    def js(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def get(self, selector, attribute="textContent"):
        return self.js(f"document.querySelector({selector!r})?.{attribute}")

    def count(self, selector):
        return self.js(f"document.querySelectorAll({selector!r}).length")

    def wait_for(self, selector, text):
        wait_until(
            lambda: text in (self.get(selector) or ""), lambda: f"{text!r} in {selector}: {self.get(selector)!r}"
        )

    def type(self, selector, text):
        self.find(selector).send_keys(CONTROL, "a")
        self.press(text or DELETE, ENTER)

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def stroke(self, *points):
        """Press at the first point, in 0..1 of the picture, and let go at the last. One point is a tap."""
        self.get("#stage", "scrollIntoView({block: 'nearest'})")
        frame = self.get("#stage", "getBoundingClientRect().toJSON()")
        self._stroke([{"x": frame["x"] + x * frame["width"], "y": frame["y"] + y * frame["height"]} for x, y in points])

    def complaints(self):
        return self.js("window.errors")


class Chromium(Browser):
    def _start(self, webdriver):
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (program and driver):
            pytest.skip("needs Chromium: apt install chromium chromium-driver")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in ["headless", *QUIET.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        return webdriver.Chrome(options, webdriver.ChromeService(driver))

    def _resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": self._is_touch}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": self._is_touch})

    def _stroke(self, places):
        steps = [("mousePressed", "touchStart", places[0])]
        steps += [("mouseMoved", "touchMove", place) for place in places[1:]]
        for mouse, touch, place in [*steps, ("mouseReleased", "touchEnd", places[-1])]:
            if self._is_touch:
                fingers = [] if touch == "touchEnd" else [place]
                self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": touch, "touchPoints": fingers})
            else:
                self.driver.execute_cdp_cmd(
                    "Input.dispatchMouseEvent", {"type": mouse, "button": "left", "clickCount": 1, **place}
                )


class Firefox(Browser):
    def _start(self, webdriver):
        program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
        if not (program and driver):
            pytest.skip("needs Firefox and geckodriver: apt install firefox-esr; geckodriver is on conda-forge")
        options = webdriver.FirefoxOptions()
        options.binary_location, options.enable_bidi = program, True
        options.unhandled_prompt_behavior = "ignore"
        options.add_argument("--headless")
        for name, value in (FIREFOX_PREFERENCES | {"browser.download.dir": str(self.downloads)}).items():
            options.set_preference(name, value)
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))

    def _resize(self, width, height):
        tab = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=tab, viewport={"width": width, "height": height})

    def _stroke(self, places):
        first, *others = ({"type": "pointerMove", "x": round(p["x"]), "y": round(p["y"])} for p in places)
        actions = [first, {"type": "pointerDown", "button": 0}, *others, {"type": "pointerUp", "button": 0}]
        kind = "touch" if self._is_touch else "mouse"
        pointer = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions}
        self.driver.execute("actions", {"actions": [pointer]})
