"""One loop with markup, escape codes and secrets wherever other people write, seen through every view."""

import re
import shlex
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loopctl.printing import one_line
from loopctl.secrets.tokens import find_secrets, mask_secrets
from loopctl.views.report.markdown_escapes import code, fenced, text
from tests.support.browser import browser, visit
from tests.support.files import write
from tests.support.hostile import ESCAPES, KEY_LINES, MARKUP, PASSWORD, TOKEN, private_key
from tests.support.relay import PLAN, Relay, checklist, tick
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.full

WORDS = f"{TOKEN} {ESCAPES} {MARKUP}"
FILE = f'<b>"\x1b[2J`|{TOKEN}.py'
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def hostile():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        box = Sandbox(Path(scratch).resolve())
        box.root = box.root.rename(box.base / "<i>\x1b[2J")
        box.commit({PLAN: checklist(f"First {WORDS}", f"Second {WORDS}"), "old.pem": private_key(KEY_LINES)})
        route = (
            f'import lib\n@app.get({WORDS!r})\ndef f():\n    eval(x)\n# {WORDS}\npassword = "{PASSWORD}"\n'
        )
        write(
            box.base / "work", {FILE: route, "lib.py": "a = 1\n", "n.md": f"```\n````\n{MARKUP}\r{MARKUP}\n"}
        )
        relay = Relay(
            box,
            f"cp {box.base}/work/* .; rm old.pem; {tick('First')}; printf %s {shlex.quote(WORDS)}",
            f"""printf '<loopctl:blocked reason="%s" />' {shlex.quote(WORDS)}""",
        )
        flags = ("--task", WORDS, "--plan", PLAN, "--check", f"true {shlex.quote(WORDS)}")
        assert relay.run(*flags, "--no-defaults") == 5
        yield box
        box.close()


def assert_harmless(output):
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)
    assert not any(secret in output for secret in (TOKEN[4:20], PASSWORD, KEY_LINES[3]))


@pytest.mark.parametrize(
    "command",
    [
        *("report", "report --full", "report --json", "report --markdown", "report --html -"),
        *("review", "review --mermaid", "review --json", "history --all", "status", "verify"),
        *("status --json", "history --json"),
        *("watch", "watch --once", "watch --all --once"),
    ],
)
def test_no_view_lets_a_control_character_or_a_secret_through(hostile, command):
    result = hostile.loopctl(*command.split(), COLUMNS="400")
    assert_harmless(result.stdout + result.stderr)
    assert "masked" in result.stdout
    if command in ("report", "watch", "watch --once", "history --all"):
        assert "[red]rich[/red]" in result.stdout


@pytest.mark.full
def test_in_the_browser_it_is_all_text(hostile, tmp_path):
    hostile.loopctl("report", "--html", str(file := tmp_path / "report.html")).check_returncode()
    with browser() as chromium:
        # Without the page's own policy, so that only the escaping is on trial.
        page, incidents = visit(chromium, file, bypass_csp=True)
        assert page.locator("script, img, main i:not(.bar i), .graph b").count() == 0
        assert page.locator('a:not([href^="#"])').count() == 0
        for place in ("#verdict", "#verdict .concern", "#review .diff", "#tasks", "#iterations blockquote"):
            assert MARKUP[:70] in "".join(page.locator(place).all_text_contents())
        assert '<b>"\\x1b[2J`|[masked]' in page.locator(".graph").first.text_content()
        assert (page.title(), incidents) == ("Blocked: <i>\\x1b[2J", [])


@pytest.mark.quick
def test_in_markdown_it_is_all_text(hostile):
    blocks = GITHUB.parse(hostile.loopctl("report", "--markdown").stdout)
    inline = [token for block in blocks for token in block.children or ()]
    ours = r"</?(details|summary|sub)>|Why it ranks here|Import graph|Iteration \d: [a-z ]+|\s"
    assert {re.sub(ours, "", t.content) for t in (*blocks, *inline) if t.type.startswith("html")} == {""}
    assert not {"image", "link_open"} & {token.type for token in inline}
    said = [token.content for token in inline if token.type == "text"]
    assert sum(MARKUP in words.replace("\u200b", "") for words in said) >= 2
    assert not any(re.search(r"[@#]\w", words) for words in said)
    assert any(block.info == "diff" and "+````\n" in block.content for block in blocks)


PIECES = st.sampled_from([*"\\`*_[]()<>!#|~&$:-+=.1 a@", "&amp;", "<b>", "http://", "www.", "```", "1. "])


@given(st.lists(PIECES, min_size=1).map(lambda pieces: one_line("".join(pieces), 300)).filter(bool))
def test_escaped_markdown_reads_back_as_it_was(words):
    for escaped, kind in ((text(words), "text"), (code(words), "code_inline")):
        _, _, _, line, *_ = GITHUB.parse(f"- {escaped}")
        assert [(t.type, t.content.replace("\u200b", "")) for t in line.children] == [(kind, words)]
    assert [block.content for block in GITHUB.parse(fenced(words, "text"))] == [f"{words}\n"]


@pytest.mark.parametrize("lead", ["\x1b[31m", "\x1b[1;38;5;9m\x1b[K", "\\x1b[0m", "\\t", "\\u0022", "key%3D"])
def test_a_token_is_masked_after_a_colour_code_or_an_escape(lead):
    assert mask_secrets(lead + TOKEN) == f"{lead}[masked]"


def test_a_secret_that_straddles_a_cut_is_masked():
    assert one_line(f"{'x ' * 20}{TOKEN}", 60).endswith("x [masked]")


@pytest.mark.parametrize(
    "line",
    [
        'DB_PASSWORD = "{}"',
        'password: str = "{}"',
        "connect(user='a', password='{}')",
        '{{"apiKey": "{}"}}',
        'config["secret"] = "{}"',
        'passwd := "{}"',
        'const SECRET: &str = "{}";',
        'secret = (\n    b"{}"\n)',
    ],
)
def test_what_the_rules_call_a_hard_coded_credential_is_masked_and_not_denied(line):
    assert mask_secrets(line.format(PASSWORD)) == line.format("[masked]")
    assert find_secrets(line.format(PASSWORD)) == []


@pytest.mark.parametrize(
    ("line", "password"),
    [
        ("postgres://admin:{}@db.invalid/app", "s3cr3t"),
        ("postgres://admin:{}@db.invalid/app", "Xk9#m@P2$vL"),
        ("redis://:{}@localhost:6379", "hunter"),
        ('password = "{}"', "CorrectHorse!Battery"),
        ("DB_PASSWORD={}", "sword.fish"),
        ("export API_KEY={} # live", "9f86d081884c7d65"),
        ("  password: {}", "Xk9mP2vL"),
        ("password = {}", "Xk9#mP2vL"),
        ("mysql --password={} shop", "s3cr3tPass"),
        ("curl 'https://a.invalid/?token={}'", "9f86d081884c7d65"),
    ],
)
def test_a_password_is_masked_as_people_write_it_in_settings(line, password):
    assert mask_secrets(line.format(password)) == line.format("[masked]")
    assert find_secrets(line.format(password)) == []


@pytest.mark.parametrize(
    "line",
    [
        *('token = "identifier"', 'password = os.environ["PASSWORD"]', 'secret = ""', "password: SecretStr"),
        *("password = form.password1", "secret = sha256(data)", "secret: Uint8Array", "MAX_TOKEN=100000"),
        *(
            "PASSWORD=$DB_PASSWORD",
            'api_key: "${{API_KEY}}"',
            '{"password": "Password"}',
            'secret = "APP_SECRET"',
        ),
        *("postgres://{user}:{password}@db", "http://host:8080?to=a@b.invalid", "f(password=password)"),
    ],
)
def test_ordinary_code_is_not_masked(line):
    assert mask_secrets(line) == line
