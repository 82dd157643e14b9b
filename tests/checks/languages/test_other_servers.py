"""Real servers, named as a user would name any other."""

import json
import sys
from pathlib import Path

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.errors import UsageError
from loopctl.loop.setup import make_scope
from loopctl.settings.loading import load_settings
from tests.support import toolchains
from tests.support.checkers import kinds
from tests.support.files import write
from tests.support.sandbox import BAD, GOOD, told

pytestmark = pytest.mark.full

BAD_C, GOOD_C = "int count(void) { return nothing; }\n", "int count(void) { return 1; }\n"
# Passes a server's messages on without their versions, as older servers send them.
UNVERSIONED = r"""
import re, subprocess, sys
server = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
while header := server.stdout.readline():
    server.stdout.readline()
    body = re.sub(rb',"version":\d+', b"", server.stdout.read(int(header.split()[1])))
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.flush()
"""
PYRIGHT = str(Path(sys.executable).with_name("pyright-langserver"))
OBJECTIVE_C = {"command": "clangd", "extensionToLanguage": {".m": "objective-c"}}


def scope_with(root, command, ending, **more):
    lines = (f"{key} = {json.dumps(value)}" for key, value in {"command": command, **more}.items())
    write(root, {".loopctl.toml": "\n".join(["[servers.mine]", f"extensions = {ending}", *lines])})
    return make_scope(root, root, load_settings(root, root, {"checker": ["mine"]}))


@pytest.mark.parametrize(
    ("needs", "command", "ending", "bad", "good"),
    [
        ("ruff", "ruff server", ".py", "nothing = undefined\n", GOOD),
        ("ty", "ty server", ".py", BAD, GOOD),
        ("ruff", [PYRIGHT, "--stdio"], ".py", BAD, GOOD),
        ("clangd", "clangd", ".c", BAD_C, GOOD_C),
        ("clangd", [sys.executable, "-c", UNVERSIONED, "clangd"], ".c", BAD_C, GOOD_C),
    ],
    ids=["pull", "pull-offered-late", "pull-offered-twice", "push", "push-unversioned"],
)
def test_any_kind_of_server(root, warm_checks, monkeypatch, needs, command, ending, bad, good):
    toolchains.use(monkeypatch, needs)
    a, b = f"a{ending}", f"b{ending}"
    write(root, {a: bad})
    scope = scope_with(root, command, f'{{"{ending}" = "{"c" if ending == ".c" else "python"}"}}')
    checks = warm_checks(scope)
    for files, wrong in [({}, a), ({a: good, b: bad}, b), ({a: bad, b: None}, a)]:
        write(root, files)
        [checker] = checks.look().checkers
        warm = [checks.diagnose(checker, path) for path in checks.files(checker)]
        assert kinds(warm, "mine") == kinds(measure_cold(scope, 60), "mine") == {(wrong, 1, "error"): 1}


@pytest.mark.parametrize(
    ("command", "words"),
    [("no-such-server", "not installed"), ("true", "has exited"), ("sleep 60", "did not answer in time")],
)
def test_a_server_that_does_not_answer_is_not_clean(root, command, words):
    write(root, {"a.zig": ""})
    [outcome] = measure_cold(scope_with(root, command, '[".zig"]'), 1)
    assert words in outcome.reason


def test_lsp_json_does_not_double_a_built_in_language(root):
    entries = {
        "$schema": "any",
        "python": {"command": "pylsp", "extensionToLanguage": {".py": "python"}},
        "clangd": {"command": "./bin/clangd", "extensionToLanguage": {".c": "c", ".m": "objective-c"}},
    }
    write(root, {".lsp.json": json.dumps(entries)})
    [server] = load_settings(root, root, {"checker": ["clangd-lsp"]}).servers
    assert (server.command, server.languages) == ((f"{root}/bin/clangd",), {".m": "objective-c"})


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        (".lsp.json", "{", "Correct that file"),
        (".lsp.json", '{"a": []}', "wrong type"),
        (".lsp.json", json.dumps({"a": OBJECTIVE_C | {"transport": "socket"}}), "not stdio"),
        (".loopctl.toml", "servers = 1", "not a table"),
        (".loopctl.toml", "[servers.a]\ncommand = 'a'", "give command and extensions"),
        (".loopctl.toml", "[servers.a]\ncomand = 'a'", "comand is none of"),
        (".loopctl.toml", "[servers.a]\ncommand = 'a'\nextensions = ['.a']\nenv = 1", "env: "),
        (".loopctl.toml", "[servers.go]\ncommand = 'a'\nextensions = ['.a']", "choose another"),
    ],
)
def test_bad_settings_are_refused(root, name, text, words):
    write(root, {name: text})
    with pytest.raises(UsageError, match=words):
        load_settings(root, root, {})


def test_a_loop_keeps_the_server_that_it_started_with(box):
    toolchains.equip(box, "clangd")
    box.commit({".lsp.json": json.dumps({"objc": OBJECTIVE_C}), "a.m": BAD_C})
    box.start("--edit-timeout", "60s")
    box.prompt()
    box.edit({".lsp.json": "{}"})
    assert "a.m:1" in told(box.stop())
    assert "Fixed (1)" in box.edit({"a.m": GOOD_C})
    box.stop()
    assert box.ending() == ("complete", 2)
