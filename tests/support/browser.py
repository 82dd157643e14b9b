"""Opens pages in the machine's own Chromium."""

import contextlib
import io

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.support.toolchains import from_the_system

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_COLOURS = ["0f1217", "ff8580", "52c97a", "e5b046", "74aaff", "d2a0f5", "5cc8de", "e4e8ee"]
_WINDOW = """<meta charset="utf-8"><body style="margin:0;background:{background}">
<style>[style*="background-color: {background}"] {{background:none!important}}</style>
<pre style="display:inline-block;margin:0;padding:18px 22px;background:{background};color:{foreground};
font:15px/17px 'DejaVu Sans Mono',Menlo,monospace">{code}</pre>"""


@contextlib.contextmanager
def browser():
    executable = from_the_system(*_NAMES)
    # The quick tier collects the modules that import this one, and has no playwright.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        with contextlib.closing(
            playwright.chromium.launch(executable_path=executable, args=flags)
        ) as chromium:
            yield chromium


def visit(chromium, file, theme="light", width=1100, **options):
    """The page, and all that it fetched, logged or asked."""
    page = chromium.new_page(color_scheme=theme, viewport={"width": width, "height": 900}, **options)
    incidents = []
    page.on("request", lambda request: request.url == file.as_uri() or incidents.append(request.url))
    page.on("console", lambda message: incidents.append(message.text))
    page.on("dialog", lambda dialog: (incidents.append(dialog.message), dialog.dismiss()))
    page.goto(file.as_uri())
    return page, incidents


def photograph_terminal(chromium, captured, file):
    """`captured` is a screen as tmux gives it, with its escape codes."""
    colours = [tuple(bytes.fromhex(colour)) for colour in _COLOURS]
    console = Console(file=io.StringIO(), record=True, width=200)
    console.print(Text.from_ansi(captured.rstrip("\n")), end="")
    theme = TerminalTheme(colours[0], colours[-1], colours)
    page = chromium.new_page(device_scale_factor=2)
    markup = console.export_html(theme=theme, code_format=_WINDOW, inline_styles=True)
    page.set_content(markup)
    page.locator("pre").screenshot(path=file)
