"""Completion, by pressing Tab in the real shells."""

import json

import pytest

from loopctl.cli import completions, options
from loopctl.model.terms import SHORTCUT_KINDS
from loopctl.runner.drivers.catalogue import COMMAND, DRIVERS
from loopctl.tools.index import CHECKERS
from loopctl.workspace.keys import PROVIDER_KEYS
from tests.support.client import Terminal
from tests.support.toolchains import from_the_system

SHELLS = {
    "bash": ("bash --norc", 'eval "$(loopctl completion bash)"'),
    "zsh": ("zsh -f", 'autoload -U compinit; compinit -u -D; eval "$(loopctl completion zsh)"'),
    "fish": ("fish --no-config", "set fish_autosuggestion_enabled 0; loopctl completion fish | source"),
}
TYPED = {
    "loopctl doc": "loopctl doctor",
    "loopctl run --agent op": "loopctl run --agent opencode",
    "loopctl run --prompt-file PRO": "loopctl run --prompt-file PROMPT.md",
    "loopctl agent --workspace sp": "loopctl agent --workspace specs/",
    "loopctl checkpoint revert bef": "loopctl checkpoint revert before-upgrade",
}


def offered(box, line, **env):
    words = {"COMP_WORDS": f"loopctl {line}", "COMP_CWORD": str(len(line.split(" ")))}
    result = box.loopctl(_LOOPCTL_COMPLETE="bash_complete", **words, **env)
    assert (result.returncode, result.stderr) == (0, "")
    return [row.removeprefix("plain,") for row in result.stdout.split()]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_values_files_and_checkpoints(shell, box):
    for program in (shell, "tmux"):
        from_the_system(program)
    box.commit({"PROMPT.md": "", "specs/idea.md": "", "spare.txt": ""})
    box.loopctl("checkpoint", "create", "before-upgrade").check_returncode()
    command, setup = SHELLS[shell]
    window = Terminal(box)
    window.tmux("new", "-d", "-x", "200", "-c", box.root, command)
    try:
        window.tmux("send-keys", f"{setup}; echo is''ready", "Enter")
        window.expect("isready")
        for typed, completed in TYPED.items():
            window.tmux("send-keys", "C-u", typed, "Tab")
            window.expect(completed)
    finally:
        window.tmux("kill-server")


def test_the_values_are_those_that_are_accepted():
    def values(flag):
        [option] = (each for each in options.RUN if flag in each.opts)
        return [item.value for item in option.shell_complete(None, "")]

    assert values("--agent") == [name for name in DRIVERS if name != COMMAND]
    assert values("--provider") == list(PROVIDER_KEYS)
    assert values("--checker") == list(CHECKERS)
    assert values("--allow") == list(SHORTCUT_KINDS)


def test_loops_and_their_checkpoints_are_offered(box):
    box.commit({"notes.txt": ""})
    ids = []
    for iterations in ("2", "1"):
        box.loopctl("run", iterations, "--task", "Work.", "--agent-command", "echo more >> notes.txt")
        ids.append(box.status()["id"])
    assert offered(box, "checkpoint show --loop ") == sorted(ids, reverse=True)
    assert offered(box, f"checkpoint show --loop {ids[0]} ") == ["2", "1", "start", "best"]
    assert offered(box, "checkpoint show ") == ["1", "start", "best"]


def test_a_fault_is_silent(box):
    box.loopctl("checkpoint", "create", "mine").check_returncode()
    [file] = box.state.glob("projects/*/checkpoints/*.json")
    file.with_name("1.json").write_text("{")
    assert offered(box, "checkpoint revert ") == ["mine"]
    file.write_text(json.dumps([]))
    assert offered(box, "checkpoint revert ") == []
    assert offered(box, "no-such-command --no-such-flag x") == []


def test_a_key_press_loads_nothing_heavy(box):
    words = {"COMP_WORDS": "loopctl checkpoint show ", "COMP_CWORD": "3", "PYTHONPROFILEIMPORTTIME": "1"}
    report = box.loopctl(_LOOPCTL_COMPLETE="bash_complete", **words).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert {completions.__name__, "loopctl.workspace.project"} <= loaded
    assert loaded.isdisjoint({"pydantic", "rich", "psutil", "jinja2"})
