import json

import pytest

from tests.support.sandbox import told

WORSE = "test ! -f worse"
CHECKS = ["--check", "test -f one", "--check", "test -f two", "--check", WORSE, "--check", f"{WORSE} #2"]


def listed(box, *flags):
    document = json.loads(box.loopctl("checkpoint", "list", "--json", *flags).stdout)
    return [(each["name"], each["score"], each["best"]) for each in document["checkpoints"]]


def get_better_then_worse(box, *flags):
    box.start(*CHECKS, "-m", "2", *flags)
    box.write({"one": "good"})
    box.stop()
    box.write({"one": "changed", "worse": ""})
    return box.stop()["systemMessage"]


def files(box):
    return {path.name: path.read_text() for path in box.root.iterdir()}


@pytest.mark.quick
def test_the_best_iteration_can_be_restored_after_the_loop_and_that_undone(box):
    assert "loopctl checkpoint revert best" in get_better_then_worse(box, "--checkpoint", "clean")
    assert listed(box) == [("clean", 2, False), ("1", 1, True), ("2", 3, False)]
    assert "-changed" in box.loopctl("checkpoint", "show", "1").stdout

    result = box.loopctl("checkpoint", "revert", "best", stdin="y\n")
    assert result.stdout.index("+good") < result.stdout.index("Revert? [y/N]")
    assert files(box) == {"one": "good"}
    box.loopctl("checkpoint", "revert", listed(box)[-1][0], stdin="yes\n")
    assert files(box) == {"one": "changed", "worse": ""}
    box.loopctl("checkpoint", "revert", "clean", stdin="Y")
    assert files(box) == {}


def test_keep_best_restores_it_and_keeps_the_rejected_work(box):
    assert "Restored iteration 1" in get_better_then_worse(box, "--keep-best")
    status = box.status()
    assert (files(box), status["score"], status["state"]) == ({"one": "good"}, 1, "max-iterations")
    box.loopctl("checkpoint", "revert", status["rejected_checkpoint"], stdin="y\n")
    assert files(box) == {"one": "changed", "worse": ""}


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yep\n"])
def test_without_a_yes_nothing_changes(box, answer):
    box.loopctl("checkpoint", "create", "empty")
    box.write({"new": "\x1b[2J"})
    result = box.loopctl("checkpoint", "revert", "empty", stdin=answer)
    assert (result.returncode, list(files(box)), len(listed(box))) == (1, ["new"], 1)
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["create", "best"], 2, "names an iteration"),
        (["create", "taken"], 1, "already a checkpoint"),
        (["revert", "nothing"], 1, "no checkpoint nothing"),
        (["show", "3"], 1, "no loop has run"),
        (["revert", "taken", "--yes"], 2, "No such option"),
    ],
)
def test_mistakes_are_explained(box, arguments, code, words):
    box.loopctl("checkpoint", "create", "taken")
    result = box.loopctl("checkpoint", *arguments)
    assert (result.returncode, words in result.stderr) == (code, True)


def test_pruning_frees_old_loops_and_keeps_named_checkpoints(box):
    box.write({"data": "named"})
    box.loopctl("checkpoint", "create", "mine")
    for content in ("old", "new"):
        box.write({"data": content})
        box.start("--check", "false")
        assert "is running" in box.loopctl("checkpoint", "prune").stderr
        box.loopctl("cancel-loop")
    objects = set(box.state.glob("projects/*/snapshots.git/objects/??/*"))

    assert "Removed 1 checkpoint(s)" in box.loopctl("checkpoint", "prune", "--keep", "1").stdout
    assert len(objects - set(box.state.glob("projects/*/snapshots.git/objects/??/*"))) == 2
    for name, content in (("mine", "named"), ("start", "new")):
        box.loopctl("checkpoint", "revert", name, stdin="y\n")
        assert files(box) == {"data": content}


def test_the_agent_hears_of_a_shortcut_at_the_edit_and_at_the_stop(box):
    bad = 'count: int = "one"'
    box.write({"m.py": f"{bad}\n"})
    box.start()
    box.prompt()
    heard = box.edit({"m.py": f"{bad}  # type: ignore\n"})
    assert ("earns nothing" in heard, "Fixed" in heard) == (True, False)
    answer = box.stop()
    assert "Undo the 1 shortcut(s)" in told(answer)
    assert "1 error(s), 0 warning(s), 1 shortcut(s)" in answer["systemMessage"]
    assert "1 shortcut(s) undone.\nFixed (1)" in box.edit({"m.py": "count: int = 1\n"})
    assert "COMPLETE" in box.stop()["systemMessage"]
