"""Headless Chromium, driven through chromedriver's WebDriver protocol on loopback."""

import base64
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import requests
from support.needs import require_program

KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "Control": "\ue009",
    "PageDown": "\ue00f",
    "Right": "\ue014",
    "Down": "\ue015",
    "Up": "\ue013",
}
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
    # The pages are files, so the browser has no name to look up.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


class Browser:
    def __init__(self, address):
        self.address = address
        self._http = requests.Session()
        self._http.trust_env = False

    def call(self, path, **fields):
        reply = self._http.post(self.address + path, json=fields, timeout=120)
        assert reply.ok, reply.text
        return reply.json()["value"]

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", cmd=command, params=parameters)

    def emulate(self, size, scheme, scripts):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **metrics)
        wish = {"name": "prefers-color-scheme", "value": scheme}
        self.devtools("Emulation.setEmulatedMedia", features=[wish])
        self.devtools("Emulation.setScriptExecutionDisabled", value=not scripts)

    def open(self, page, fragment="", *, size=(1360, 860), scheme="light", scripts=True):
        self.call("/url", url="about:blank")
        self.emulate(size, scheme, scripts)
        self.call("/url", url=page.as_uri() + fragment)
        if not scripts:
            # The page has missed its turn, and `value` needs them.
            self.emulate(size, scheme, True)

    def value(self, expression):
        """An expression's value, once the events that are under way have been handled."""
        script = f"requestAnimationFrame(() => setTimeout(() => arguments[0]({expression})))"
        return self.call("/execute/async", script=script, args=[])

    def texts(self, selector):
        """The text of each matching element that can be seen."""
        found = f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility())"
        return self.value(f"{found}.map(e => e.textContent.trim())")

    def click(self, selector):
        (element,) = self.call("/element", using="css selector", value=selector).values()
        self.call(f"/element/{element}/click")

    def press(self, *keys):
        strokes = [
            {"type": kind, "value": KEYS.get(key, key)}
            for key in keys
            for kind in ("keyDown", "keyUp")
        ]
        self._type(strokes)

    def paste(self):
        self.control("v")

    def control(self, key):
        order = [("keyDown", "Control"), ("keyDown", key), ("keyUp", key), ("keyUp", "Control")]
        self._type([{"type": kind, "value": KEYS.get(key, key)} for kind, key in order])

    def _type(self, strokes):
        self.call("/actions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def console(self):
        """What has been logged since the last call, script errors and policy violations too."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]

    def screenshot(self):
        return base64.b64decode(self.devtools("Page.captureScreenshot")["data"])

    def pdf(self):
        return base64.b64decode(self.devtools("Page.printToPDF")["data"])

    def printed_text(self):
        """What is on the paper, without any white space, since lines break anywhere."""
        require_program("pdftotext")
        text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=self.pdf())
        return "".join(text.decode().split())

    def close(self):
        self._http.delete(self.address, timeout=60)


@contextmanager
def chromium(profile):
    require_program("chromium")
    require_program("chromedriver")
    flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    wanted = {
        "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
        "goog:loggingPrefs": {"browser": "ALL"},
    }
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(f"http://127.0.0.1:{next(filter(None, ports))[1]}/session")
            session = browser.call("", capabilities={"alwaysMatch": wanted})
            browser.address += f"/{session['sessionId']}"
            try:
                yield browser
            finally:
                browser.close()
        finally:
            driver.terminate()
