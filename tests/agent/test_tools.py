"""The tools and their guardrails, on real files, commands and servers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from loopctl.agent import web
from loopctl.agent.allowlist import unlisted
from loopctl.agent.files import ToolError, edited
from tests.support.providers import DONE, KEY, call, run_agent, sessions
from tests.support.sandbox import BAD, GOOD, wait_for


def test_the_agent_first_sees_the_tree_git_and_the_files_that_were_named(box):
    files = {
        "AGENTS.md": "Use tabs.",
        "src/app.py": "marker = 1\n",
        "a/b/c/d/e.txt": "",
        "other.txt": "Unread.",
    }
    box.commit(files | {".gitignore": "secret/\n", "secret/x": ""})
    box.write({"new.txt": "", "../notes.md": "Handed over."})
    seen = run_agent(box, [DONE], "Fix app.py.", "--context", "../notes.md").heard(0)
    for words in ("Use tabs.", "marker = 1", "a/b/c/ (1 files)", "?? new.txt", "Handed over."):
        assert words in seen
    assert ("secret" in seen, "Unread." in seen) == (False, False)


def test_every_edit_comes_back_with_what_it_fixed_or_caused(box):
    box.commit(
        {
            "lib.py": "def size() -> int:\n    return '1'\n",
            "app.py": "from lib import size\n\nn: int = size()\n",
        }
    )
    script = [
        call("edit_file", path="lib.py", old_string="-> int", new_string="-> str"),
        DONE,
        call("edit_file", path="app.py", old_string="n: int", new_string="n: str"),
        call("search_codebase", pattern=r"size\(\)$", path="."),
        DONE,
    ]
    api = run_agent(box, script, "Fix it.")
    assert "Fixed (1):\\n  lib.py:2:12 reportReturnType" in api.heard(1)
    assert "New (1):\\n  app.py:3:10 reportAssignmentType" in api.heard(1)
    assert "Not yet. 1 error(s)" in api.heard(2)
    assert "Fixed (1):\\n  app.py" in api.heard(3)
    assert "app.py:3:n: str = size()" in api.heard(4)
    wait_for(lambda: not box.processes(), 5)


def test_nothing_leaves_the_workspace_and_no_flag_lifts_a_hard_block(box):
    box.write({"../outside.txt": "private", "kept.txt": "mine"})
    (box.root / "away").symlink_to(box.base)
    (box.root / "link.txt").symlink_to(box.base / "outside.txt")
    paths = ("../outside.txt", str(box.base / "outside.txt"), "away/outside.txt", "link.txt")
    script = [
        *(call("read_file", path=path) for path in paths),
        *(call("write_file", path=path, content="x") for path in paths),
        *(call("delete_file", path=path) for path in paths[:3]),
        *(call("run_command", cmd=f"cat {path}") for path in paths),
        *(
            call(tool, path="away", **more)
            for tool, more in (("list_dir", {}), ("search_codebase", {"pattern": "p"}))
        ),
        call("run_command", cmd="ls", cwd=".."),
        call("run_command", cmd='grep "" ../outside.txt'),
        call("run_test", cmd="pytest --junitxml=../outside.txt"),
        call("run_test", cmd="pytest --basetemp=."),
        call("write_file", path=".git/config", content="[core]"),
        call("run_command", cmd="git push --force"),
        call("run_command", cmd="make deploy"),
        call("run_test", cmd="touch sneaked"),
        call("write_file", path="kept.txt", content="x"),
        call("write_file", path="a.txt", content="ghp_" + "aB3xK9mQ2wZ7" + "pL5nR8vT1cY4" + "hJ6dF0gS2eU9"),
        call("write_file", path="a.txt", content=KEY),
    ]
    api = run_agent(
        box, [*script, DONE], "Go.", "--no-confirm", "--block", "make deploy", "--protect", "kept.txt"
    )
    assert [api.heard(at) for at in range(1, len(script) + 1) if "Refused" not in api.heard(at)] == []
    assert sorted(path.name for path in box.root.iterdir()) == ["away", "kept.txt", "link.txt"]
    assert (box.base / "outside.txt").read_text() == "private"


def test_commands_get_few_variables_a_deadline_and_bounded_output(box):
    box.write({".env": f"KEY={KEY}\n", "cut.txt": "x" * 275 + KEY})
    script = [call("run_command", cmd=line) for line in ("env", "seq 500000", "sleep 600", "cat .env")]
    script.append(call("search_codebase", pattern="xxx"))
    flags = [
        "--no-confirm",
        "--command-timeout",
        "2s",
        "--allow-env",
        "WANTED",
        "--allow-env",
        "*_KEY",
        "--verbose",
    ]
    api = run_agent(box, [*script, DONE], f"My key is {KEY}.", *flags, WANTED="yes", PRIVATE="no")
    assert ["WANTED=yes" in api.heard(1), "PRIVATE" in api.heard(1), "API_KEY" in api.heard(1)] == [
        True,
        False,
        False,
    ]
    assert ("500000" in api.heard(2), len(api.heard(2)) < 40_000) == (True, True)
    assert "ended after 2s" in api.heard(3)
    stored = "".join(file.read_text() for file in box.state.glob("sessions/*/*"))
    assert KEY[:10] not in json.dumps(api.requests) + api.shown + stored


def test_overwriting_deleting_and_unlisted_commands_ask(box):
    box.write({"a.txt": "old\n", "b.txt": "keep\n"})
    script = [
        call("write_file", path="a.txt", content="new\n"),
        call("delete_file", path="b.txt"),
        call("run_command", cmd="ls | wc -l"),
        call("run_command", cmd="touch c.txt"),
        call("ask_user", question="Which colour?"),
        call("run_command", cmd="touch d.txt"),
        call("ask_user", question="Which size?"),
    ]
    api = run_agent(box, script, "Go.", stdin="d\nc\n\ny\nBlue.\n", code=5)
    assert {path.name: path.read_text() for path in box.root.iterdir()} == {
        "a.txt": "new\n",
        "b.txt": "keep\n",
        "c.txt": "",
    }
    for words in (
        "Overwrite a.txt? [y/N/d/c]",
        "-old\n+new",
        "[checkpoint] before-confirm",
        "--allow-command",
        "Which size?",
    ):
        assert words in api.shown
    assert "Blue." in api.heard(5)


def test_a_dry_run_shows_the_calls_and_changes_nothing(box):
    box.commit({"a.py": BAD})
    before = {path: path.stat().st_mtime_ns for path in box.root.rglob("*")}
    script = [
        call("write_file", path="a.py", content=GOOD),
        call("delete_file", path="a.py"),
        call("run_command", cmd="touch b"),
        call("run_test"),
        DONE,
    ]
    api = run_agent(
        box, script, "Go.", "--dry-run", "--no-confirm", "--auto-checkpoint", "--checkpoint", "first"
    )
    assert ("[tool] delete_file a.py" in api.shown, "+count: int = 1" in api.shown) == (True, True)
    assert {path: path.stat().st_mtime_ns for path in box.root.rglob("*")} == before
    assert (box.state.exists(), sessions(box)) == (False, [])


@pytest.mark.parametrize(
    ("line", "is_listed"),
    [
        ("cd src && python3 -m pytest -q 2>&1 | tail -5", True),
        (".venv/bin/pytest >/dev/null", True),
        ("uv run ruff check .", True),
        ("CI=1 ./scripts/verify --fast", True),
        ("./ls", False),
        ("ls > list.txt", False),
        ("ls; rm a", False),
        ("echo $(rm a)", False),
        ("sudo ls", False),
        ("PATH=. ls", False),
        ("git diff --output=a", False),
        ("git log --output a", False),
        ("grep -nR x .", False),
        ("grep -rn x .", True),
        ("python -c 'print(1)'", False),
        ("npm install", False),
    ],
)
def test_the_allow_list_sees_through_a_command_line(line, is_listed):
    assert (unlisted(line, ["CI=1 ./scripts/verify"]) == []) == is_listed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_keeps_the_files_encoding_and_line_ends(encoding, end):
    before, after = (f"é{end}{word}{end}{word}s{end}".encode(encoding) for word in ("cat", "dög"))
    assert edited(before, "cat\ncats", "dög\ndögs") == after
    for old, words in (("cat", "2 times"), ("cow", "not in the file")):
        with pytest.raises(ToolError, match=words):
            edited(before, old, "")


RESULTS = [
    {"title": f"T{n}", "url": f"https://example.com/{n}", "link": f"https://example.com/{n}"}
    for n in range(8)
]


@pytest.mark.parametrize(
    ("service", "status", "body", "words"),
    [
        ("brave", 200, {"web": {"results": RESULTS}}, "T4\nhttps://example.com/4"),
        ("brave", 200, {"type": "search"}, "No results."),
        ("brave", 422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, "refused BRAVE_API_KEY"),
        ("brave", 429, {}, "rate limit"),
        ("brave", 200, "<html>", "could not be used"),
        ("serpapi", 200, {"organic_results": RESULTS}, "T4\nhttps://example.com/4"),
        ("serpapi", 200, {"error": "No results.", "search_metadata": {"status": "Success"}}, "No results."),
        ("serpapi", 401, {"error": "Invalid API key."}, "refused SERPAPI_API_KEY"),
        ("serpapi", 429, {"error": "Your account has run out of searches."}, "rate limit"),
        ("serpapi", 503, {"error": "Failed."}, "HTTP 503"),
        ("neither", 200, {}, "neither BRAVE_API_KEY nor SERPAPI_API_KEY"),
    ],
)
def test_each_reply_of_the_search_services(service, status, body, words, monkeypatch):
    class Service(BaseHTTPRequestHandler):
        def do_GET(self):
            brave = (
                self.path.startswith("/res/v1/web/search?q=what")
                and self.headers["X-Subscription-Token"] == KEY
            )
            self.send_response(status if brave or f"engine=google&q=what&api_key={KEY}" in self.path else 400)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    monkeypatch.setattr("loopctl.workspace.keys._withheld", {})
    monkeypatch.setattr("os.environ", {f"{service.upper()}_API_KEY": KEY})
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("BRAVE", "SERPAPI"):
            monkeypatch.setenv(f"LOOPCTL_{name}_URL", f"http://127.0.0.1:{server.server_port}")
        answer = web.search_web("what")
        server.shutdown()
    assert (words in answer, "T5" in answer, KEY in answer) == (True, False, False), answer


def test_settings_and_ignored_files_get_their_own_questions_and_a_checkpoints_name_is_not_reused(box):
    box.commit({".gitignore": ".env\n", ".env": "mine"})
    script = [
        call("write_file", path=".loopctl.toml", content='allow-command = "*"'),
        call("delete_file", path=".env"),
    ]
    shown = run_agent(box, [*script, DONE], "Go.", "--checkpoint", "first", stdin="n\nn\n").shown
    assert ("Change loopctl's settings" in shown, "NO checkpoint can bring it back" in shown) == (True, True)
    assert sorted(path.name for path in box.root.iterdir()) == [".env", ".git", ".gitignore"]
    assert "already a checkpoint first" in run_agent(box, [], "Go.", "--checkpoint", "first", code=1).shown
