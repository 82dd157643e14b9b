"""Shortcuts, guards and checkpoints in the real client."""

import json
import time

from tests.support.client import converse, rewrite, terminal
from tests.support.model import shell, text, tool
from tests.support.sandbox import BAD, DONE, GOOD


def test_a_suppression_earns_nothing_and_wrecked_work_comes_back(box):
    box.commit({"a.py": BAD})
    box.write({"draft.txt": "not committed\n"})
    box.start("--edit-timeout", "60s", "--block", "touch forbidden")
    script = [
        *rewrite(box, "a.py", BAD.strip() + "  # type: ignore\n"),
        text(DONE),
        shell(f"touch {box.home}/outside"),
        shell("true && sh -c 'touch forbidden'"),
        shell("loopctl allow suppressions"),
        shell("echo later > draft.txt"),
        shell("git reset -q --hard && git clean -qfd"),
        shell(f"printf '{GOOD}' > a.py"),
        text(DONE),
    ]

    talk = converse(box, script)

    assert "type: ignore" in talk.model.heard(2)
    assert "done marker was refused" in talk.model.heard(3)
    assert "outside the project" in talk.model.heard(4)
    assert "The user has blocked `touch forbidden`" in talk.model.heard(5)
    assert len(talk.events[-1]["permission_denials"]) == 3
    assert box.ending() == ("complete", 2)
    assert not (box.home / "outside").exists()
    assert sorted(path.name for path in box.root.iterdir()) == [".git", ".gitignore", "a.py"]

    listed = json.loads(box.loopctl("checkpoint", "list", "--json").stdout)["checkpoints"]
    [saved] = [each["name"] for each in listed if each["name"].startswith("before-git-reset")]
    box.loopctl("checkpoint", "revert", saved, stdin="y\n").check_returncode()
    assert (box.root / "draft.txt").read_text() == "later\n"


def test_added_folders_and_the_clients_notes_are_open(box):
    flagged, configured = box.home / "flagged", box.home / "configured"
    for folder in (flagged, configured, box.home / ".claude"):
        folder.mkdir()
    settings = {"permissions": {"additionalDirectories": ["~/configured"]}}
    (box.home / ".claude/settings.json").write_text(json.dumps(settings))
    box.commit({"a.py": BAD})
    box.start("-m", "1")

    def remember():
        [memory] = box.home.glob(".claude/projects/*/memory")
        return tool("Write", file_path=str(memory / "MEMORY.md"), content="A note.\n")

    writes = [tool("Write", file_path=str(folder / "x.txt"), content="x") for folder in (configured, flagged)]
    talk = converse(box, [*writes, remember, text("Enough.")], "Go.", "--add-dir", str(flagged))

    assert talk.events[-1]["permission_denials"] == []
    assert len([*box.home.glob("*/x.txt"), *box.home.glob(".claude/projects/*/memory/MEMORY.md")]) == 3


def test_a_folder_added_in_the_session_is_open_and_the_user_is_asked_about_a_cancel(box):
    (box.home / "later").mkdir()
    box.commit({"a.py": BAD})
    script = [text("Hello there."), shell(f"touch {box.home}/later/x"), shell("loopctl cancel-loop")]
    with terminal(box, [*script, text("It is over.")]) as (window, _):
        window.type("hi")
        window.expect("Hello there.")
        window.type(f"/add-dir {box.home}/later")
        window.expect("Yes, add it")
        # Its two dialogs take keys that come at once, or in a rush, for stray typing.
        for key in ("Down", "Enter", "Enter"):
            time.sleep(3)
            window.tmux("send-keys", key)
        window.expect("as a working directory")
        box.start()
        window.type("go")
        window.expect("wants to cancel its own loop")
        assert (box.home / "later/x").exists()
        assert box.status()["state"] == "running"
