"""Uses the page in headless Chromium: on a running game, and then through `quire inspect` on a save.

usage: browser_test.py HOST QUIRE SAVE
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from webdriver import ENTER, ESCAPE, open_browser

SKIPPED = 77
MARKUP = "<img src=x onerror=alert(1)>"


def field(name):
    return f'input[aria-label="{name}"]'


def check_entities(browser):
    browser.expect("#entity-count", "255 entities")
    browser.click('[data-id="1v0"] .twisty')
    browser.expect('[data-id="4v0"] .name', MARKUP)
    browser.click('[data-id="1v0"]')
    browser.expect(field("fleet::cargo.serial"), "18446744073709551615")
    browser.expect('[data-component="fleet::orders"]', "not debuggable")

    browser.type(field("fleet::hull.hp"), "99999" + ENTER)
    browser.expect(".component .problem", "fits i16")
    browser.type(field("fleet::hull.hp"), "+042" + ENTER)
    browser.until("the error to go", lambda: not browser.texts(".problem"))

    # The game changes this field in every tick, which must not disturb the typing.
    moving = field("fleet::body.position.x")
    browser.type(moving, "-777")
    tick = browser.texts("#tick")
    browser.until("a refresh", lambda: browser.texts("#tick") != tick)
    assert browser.texts(moving) == ["-777"]
    browser.type(moving, ESCAPE)
    browser.until("the live value", lambda: float(browser.texts(moving)[0]) > 0)

    browser.click('[data-component="fleet::cargo"] .field .as-json')
    browser.type("textarea", '[{"label": "gold"}]')
    browser.click(".json .primary")
    browser.expect(field("fleet::cargo.crates.0.label"), "gold")

    browser.click('.toolbar [aria-label="Next page"]')
    browser.expect(".line .id", "104v0")
    browser.type("#search", "scout")
    browser.until("the search", lambda: browser.texts(".line .name") == ["Scout"])


def check_other_views(browser):
    browser.click("#tab-query")
    browser.type("#query", "wings" + ENTER)
    browser.expect(".view .problem", 'no component "wings"')
    browser.type("#query", "hull.hp = 42" + ENTER)
    browser.expect("#matches", "1 match")
    browser.expect(".matches td", "Flagship")
    for view, selector, text in [("archetypes", "td", "250"), ("pools", "td", "fleet::burning"),
                                 ("systems", ".system-box", MARKUP), ("traffic", "td.sent", "KiB/s"),
                                 ("timeline", ".span", MARKUP)]:
        browser.click(f"#tab-{view}")
        browser.expect(selector, text)
    assert len(browser.texts("img")) == 1, "a name became an element"

    browser.click("#pause")
    browser.expect(".state", "paused")
    tick = int(browser.texts("#tick")[0].split()[1].replace(",", ""))
    browser.click("#step")
    browser.until("one step", lambda: browser.texts("#tick") == [f"tick {tick + 1:,}"])


def check_file(browser, quire, save, folder):
    before = save.read_bytes()
    browser.click('[data-id="1v0"]')
    assert browser.texts("nav button") == ["Entities", "Query", "Archetypes", "Pools"]
    browser.type(field("quire::name.value"), 'the "Argo"' + ENTER)
    browser.expect('[data-id="1v0"] .name', 'the "Argo"')
    browser.click("#download")
    copy = folder / f"{save.stem}-edited{save.suffix}"
    browser.until("the download", lambda: copy.exists() and copy.stat().st_size > 0)
    difference = subprocess.run([quire, "diff", save, copy], capture_output=True, text=True).stdout
    assert difference == '~ 1v0 quire::name.value: "ship" -> "the \\"Argo\\""\n', difference
    assert save.read_bytes() == before


def main(host, quire, fixture):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        print("Skipped: install chromium and chromium-driver")
        return SKIPPED
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, \
            open_browser(chromium, driver, folder) as browser:
        with subprocess.Popen([host], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as game:
            browser.command("/url", {"url": game.stdout.readline().strip()})
            check_entities(browser)
            check_other_views(browser)
            # Leaving first, so that nothing goes on asking a port that is no longer the game's.
            browser.command("/url", {"url": "about:blank"})
        assert game.returncode == 0

        save = Path(shutil.copy(fixture, folder))
        with subprocess.Popen([quire, "inspect", save], stdout=subprocess.PIPE, text=True) as command:
            try:
                browser.command("/url", {"url": command.stdout.readline().strip()})
                check_file(browser, quire, save, Path(folder))
                browser.command("/url", {"url": "about:blank"})
            finally:
                command.terminate()
        assert command.returncode == 0
        errors = browser.errors()
        assert not errors, errors
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
