"""Headless Chromium, driven by mouse and by touch."""

import os
import shutil

import pytest

from tests.harness import wait_until

DESKTOP, PHONE = (1280, 800), (390, 844)
QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


class Browser:
    def __init__(self):
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (program and driver):
            pytest.skip("needs Chromium: apt install chromium chromium-driver")
        webdriver = pytest.importorskip("selenium.webdriver")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in ["headless", *QUIET.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))
        self._is_touch = False

    def open(self, url, size=DESKTOP, scale=1):
        self._is_touch = size == PHONE
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": scale, "mobile": self._is_touch}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": self._is_touch})
        self.driver.get(url)
        wait_until(lambda: self.js("picture.naturalWidth"), "the picture")
        return self

    def js(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def wait_for(self, selector, text):
        def shown():
            return self.js(f"document.querySelector({selector!r})?.textContent") or ""

        wait_until(lambda: text in shown(), lambda: f"{text!r} in {selector}: {shown()!r}")

    def type(self, selector, text):
        control, release, enter = "\ue009", "\ue000", "\ue007"
        self.find(selector).send_keys(control, "a", release, text, enter)

    def stroke(self, *points):
        """Press at the first point, in 0..1 of the picture, and let go at the last. One point is a tap."""
        self.js("document.querySelector('#stage').scrollIntoView({block: 'nearest'})")
        frame = self.js("document.querySelector('#stage').getBoundingClientRect()")
        places = [{"x": frame["x"] + x * frame["width"], "y": frame["y"] + y * frame["height"]} for x, y in points]
        steps = [("mousePressed", "touchStart", places[0])]
        steps += [("mouseMoved", "touchMove", place) for place in places[1:]] + [
            ("mouseReleased", "touchEnd", places[-1])
        ]
        for mouse, touch, place in steps:
            if self._is_touch:
                fingers = [] if touch == "touchEnd" else [place]
                self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": touch, "touchPoints": fingers})
            else:
                self.driver.execute_cdp_cmd(
                    "Input.dispatchMouseEvent", {"type": mouse, "button": "left", "clickCount": 1, **place}
                )

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
