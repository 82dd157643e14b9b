"""A night with the real client: watched in a real terminal, and its report opened in a real browser.

With LOOPCTL_PICTURES set to a folder, the screenshots are kept there.
"""

import os
import subprocess
from pathlib import Path

from tests.support import night
from tests.support.browser import browser, photograph_terminal, visit
from tests.support.client import Terminal, converse, rewrite
from tests.support.files import CHECKOUT
from tests.support.model import Model, text
from tests.support.sandbox import BAD, GOOD
from tests.support.toolchains import from_the_system

# The lowest contrast of any text against what lies behind it, as WCAG reckons it.
CONTRAST = """() => {
  const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const light = (...coats) => {
    for (const coat of coats) { pen.fillStyle = coat; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(c => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const written = [...document.querySelectorAll("body *")].filter(
    e => !e.closest("svg") && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()));
  return Math.min(...written.map(e => {
    const [ink, paper] = [light(getComputedStyle(e).color), light(...behind(e))];
    return Math.max(ink, paper) / Math.min(ink, paper);
  }));
}"""


def watch(box, name, columns, rows, prefix=""):
    window = Terminal(box, name)
    command = f"{prefix} loopctl watch; echo left with $?; stty -a; sleep 600"
    window.tmux("new", "-d", "-x", str(columns), "-y", str(rows), "-c", box.root, command)
    return window


def test_a_night_is_watched_and_then_reported(box, tmp_path):
    from_the_system("tmux")
    pictures = Path(os.environ.get("LOOPCTL_PICTURES") or tmp_path).absolute()
    box.root = box.root.rename(box.base / "shop")
    box.commit(night.FILES)
    wide, plain = watch(box, "wide", 100, 30), watch(box, "plain", 80, 24, "NO_COLOR=1")
    plain.expect("No loop has run in this project yet.")
    seen = {}

    def pause():
        for name, window in (("wide", wide), ("plain", plain)):
            window.expect("In hand T5")
            window.expect("7 new shop/printer.py:9")
            seen[name] = window.tmux("capture-pane", "-p", "-e")

    with Model(night.script(box, pause)) as model:
        ran = box.loopctl("run", *night.FLAGS, "--edit-timeout", "30s", ANTHROPIC_BASE_URL=model.url)
    assert (ran.returncode, model.script) == (5, []), ran.stdout
    for words in ("RUNNING", "11 → 3", " of 20", " of 8h", " of $10.00", night.QUESTION, "5 fixed", "1 new"):
        assert words in seen["plain"]
    assert "\x1b[36m" in seen["wide"]
    assert not any(f"\x1b[3{colour}m" in seen["plain"] for colour in range(8))
    assert "q to quit" in seen["plain"].splitlines()[-1]

    plain.expect("BLOCKED")
    plain.tmux("resize-window", "-x", "50", "-y", "30")
    plain.expect("Score 11 → 1 █")
    for window, key in ((plain, "q"), (wide, "C-c")):
        window.tmux("send-keys", key)
        window.expect("left with 0")
        window.expect(" icanon ")
        assert "BLOCKED" not in window.screen()

    file = tmp_path / "report.html"
    box.loopctl("report", "--html", str(file)).check_returncode()
    with browser() as chromium:
        photograph_terminal(chromium, seen["wide"], pictures / "watch.png")
        papers = {theme: look_at(chromium, file, theme, pictures) for theme in ("light", "dark")}
        narrow, _ = visit(chromium, file, width=375)
        assert narrow.evaluate("document.documentElement.scrollWidth") == 375
    assert papers["light"] > 240 > 30 > papers["dark"]


def look_at(chromium, file, theme, pictures):
    """Returns how light the page is."""
    page, incidents = visit(chromium, file, theme, 1040)
    page.screenshot(
        path=pictures / f"report-{theme}.png",
        full_page=True,
        clip={"x": 0, "y": 0, "width": 1040, "height": 1890},
    )
    sections = page.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert sections == ["verdict", "person", "score", "timeline", "review", "tasks", "agents", "iterations"]
    assert "(reviewer)" in page.locator("#agents").inner_text()
    assert page.inner_text("h1") == "Blocked"
    assert page.locator("#verdict .command").first.bounding_box()["y"] < 700
    assert night.QUESTION in page.inner_text("#verdict .concern")
    assert "shop/printer.py:9" in page.inner_text("#person")
    heights = page.eval_on_selector_all(".chart circle", "all => all.map(each => each.cy.baseVal.value)")
    assert [round((184 - y) / 170 * 15) for y in heights] == [11, 7, 8, 6, 6, 7, 3, 2, 1]
    assert "receipt" in page.locator(".group h3").first.inner_text()

    diff = page.locator("#i2 .diff").first
    assert not diff.is_visible()
    page.click('#tasks a[href="#i2"]')
    assert "return rows  # type: ignore" in diff.inner_text()
    page.locator(".graph a").nth(1).click()
    assert "shop/printer.py" in page.inner_text(":target")
    assert page.evaluate(CONTRAST) >= 4.5
    assert incidents == []
    return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])


def test_the_manuals_lines_for_tmux_put_the_loop_in_its_status_bar(box):
    from_the_system("tmux")
    box.root = box.root.rename(box.base / "the shop's (new) code")
    box.commit({"a.py": BAD})
    box.start()
    settings = box.base / "tmux.conf"
    manual = (CHECKOUT / "docs/watching.md").read_text().splitlines(keepends=True)
    settings.write_text("".join(line for line in manual if line.startswith("set -g ")))
    # A status bar is no part of a pane, so a second tmux looks at the first.
    outer = Terminal(box, "outer")
    inner = f"TMUX= tmux -u -S {box.base / 'inner'} -f {settings} new sleep 600"
    outer.tmux("new", "-d", "-x", "120", "-y", "10", "-c", box.root, inner)
    outer.expect("loop running 0/")


def test_a_loop_in_a_session_can_be_followed_through_a_pipe(box):
    box.commit({"a.py": BAD})
    box.start()
    options = {"cwd": box.root, "env": box.env, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["loopctl", "watch"], **options) as watcher:
        assert watcher.stdout.readline().endswith(": Fix all errors.\n")
        converse(box, [*rewrite(box, "a.py", GOOD), text("Mended the count.")])
        lines = [line[9:] for line in watcher.communicate(timeout=60)[0].splitlines()]
    told = [line for line in lines if not line.startswith("loop ")]
    assert (watcher.returncode, told[:2]) == (0, ["Read a.py", "Write a.py"])
    assert told[2].startswith("Iteration 1: accepted (score 0")
    assert told[3].startswith("  fixed    a.py:1 reportAssignmentType")
    assert told[4:] == ["Complete: confirmed by a fresh run: zero errors, no new security findings"]
    assert 'It said: "Mended the count."' in box.loopctl("report", "--iteration", "1").stdout
