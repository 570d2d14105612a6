"""Headless Firefox, driven through its own Marionette protocol, since Debian has no geckodriver."""

import base64
import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

from support.browser import Browser
from support.needs import require_program

_PREFERENCES = {
    "marionette.port": 0,
    # The pages are files, so the browser has no name to look up.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "general.smoothScroll": False,
}
_COMMANDS = {
    "/url": "Navigate",
    "/back": "Back",
    "/refresh": "Refresh",
    "/actions": "PerformActions",
    "/element": "FindElement",
    "/execute/async": "ExecuteAsyncScript",
}


class Firefox(Browser):
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._send("WebDriver:NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _send(self, command, **fields):
        message = json.dumps([0, 1, command, fields]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value")

    def _in_chrome(self, script):
        self._send("Marionette:SetContext", value="chrome")
        result = self._send("WebDriver:ExecuteScript", script=script, args=[])
        self._send("Marionette:SetContext", value="content")
        return result

    def call(self, path, **fields):
        if path.endswith("/click"):
            return self._send("WebDriver:ElementClick", id=path.split("/")[2])
        return self._send(f"WebDriver:{_COMMANDS[path]}", **fields)

    def emulate(self, size, scheme, scripts):
        self._send("WebDriver:SetWindowRect", width=size[0] + 100, height=size[1] + 200)
        self._in_chrome(f"""
            const style = gBrowser.selectedBrowser.style;
            style.minWidth = style.maxWidth = "{size[0]}px";
            style.minHeight = style.maxHeight = "{size[1]}px";
            Services.prefs.setBoolPref("javascript.enabled", {json.dumps(scripts)});
            const scheme = "layout.css.prefers-color-scheme.content-override";
            Services.prefs.setIntPref(scheme, {int(scheme == "light")});
        """)

    def console(self):
        return self._in_chrome("""
            const said = Services.console.getMessageArray();
            Services.console.reset();
            return said
              .filter((entry) => entry instanceof Ci.nsIScriptError && !entry.flags)
              .filter((entry) => entry.sourceName.startsWith("file:"))
              .map((entry) => entry.message);
        """)

    def pdf(self):
        return base64.b64decode(self._send("WebDriver:Print"))

    def screenshot(self):
        return base64.b64decode(self._send("WebDriver:TakeScreenshot", full=False))


@contextmanager
def firefox(profile):
    require_program("firefox-esr")
    lines = [f'user_pref("{key}", {json.dumps(value)});\n' for key, value in _PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--marionette", "--remote-allow-system-access", "--profile", profile]
    port = profile / "MarionetteActivePort"
    # Without this, a release ignores the preference that stops its remote settings.
    env = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(["firefox-esr", *flags], env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while not (port.exists() and port.read_text()):
                assert process.poll() is None, "Firefox did not start"
                time.sleep(0.2)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
