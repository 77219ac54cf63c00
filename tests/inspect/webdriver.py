"""Just enough of WebDriver to drive headless Chromium, with the standard library alone."""

import json
import os
import re
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

ENTER = "\ue007"
ESCAPE = "\ue00c"
SELECT_ALL = "\ue009a\ue000"
PATIENCE_SECONDS = 60


class Browser:
    def __init__(self, port: int) -> None:
        self.address = f"http://127.0.0.1:{port}/session"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def command(self, path: str, body: Any = None, method: str | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        try:
            with self.opener.open(urllib.request.Request(self.address + path, data, method=method)) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise LookupError(json.load(error)["value"]["message"]) from None

    def run(self, script: str, *arguments: Any) -> Any:
        return self.command("/execute/sync", {"script": script, "args": list(arguments)})

    def until(self, what: str, attempt: Callable[[], Any]) -> Any:
        """Repeats the attempt until it gives something true."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        problem = ""
        while time.monotonic() < deadline:
            try:
                if result := attempt():
                    return result
            except LookupError as error:
                problem = str(error)
            time.sleep(0.05)
        raise AssertionError(f"gave up on {what}. {problem}\n{self.texts('body')}\n{self.errors()}")

    def act(self, selector: str, action: str, body: Any) -> None:
        def attempt() -> bool:
            found = self.command("/element", {"using": "css selector", "value": selector})
            self.command(f"/element/{next(iter(found.values()))}/{action}", body)
            return True

        self.until(selector, attempt)

    def click(self, selector: str) -> None:
        self.act(selector, "click", {})

    def type(self, selector: str, keys: str) -> None:
        """Replaces what the field holds."""
        self.act(selector, "value", {"text": SELECT_ALL + keys})

    def texts(self, selector: str) -> list[str]:
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map(one => one.matches('input, textarea') ? one.value : one.textContent)",
            selector,
        )

    def expect(self, selector: str, text: str) -> None:
        self.until(f"{text!r} in {selector}", lambda: any(text in shown for shown in self.texts(selector)))

    def errors(self) -> list[str]:
        """Exceptions and breaches of the content security policy, since the last call."""
        entries = self.command("/se/log", {"type": "browser"})
        return [entry["message"] for entry in entries if entry["level"] == "SEVERE" and entry["source"] != "network"]


@contextmanager
def open_browser(chromium: str, driver: str, folder: str) -> Iterator[Browser]:
    """The profile and the downloads go in the folder."""
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
             "disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server",
             "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "window-size=1200,800",
             f"user-data-dir={folder}/profile"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")  # Chromium refuses to run as root with it
    options = {"binary": chromium, "args": [f"--{flag}" for flag in flags],
               "prefs": {"download.default_directory": folder}}
    wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "SEVERE"}}

    with subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            ports = (re.search(r"successfully on port (\d+)", line) for line in process.stdout)
            browser = Browser(int(next(port for port in ports if port)[1]))
            browser.address += "/" + browser.command("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            try:
                yield browser
            finally:
                browser.command("", method="DELETE")
        finally:
            process.terminate()
