"""No view shows a line of a file that holds credentials, or that git ignores or stores encrypted."""

import json
import tempfile
from pathlib import Path

import pytest

from loopctl.history.changes import changes_between
from loopctl.history.patches import Patches
from loopctl.review.diffs import diff_of
from loopctl.review.evidence import from_rules
from loopctl.review.order import review_diff
from loopctl.workspace.project import find_project
from loopctl.workspace.snapshots import Snapshots
from tests.support.files import git, write
from tests.support.hostile import KEY_LINES, TOKEN, private_key
from tests.support.relay import Relay
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.full

# Ordinary words, which no masking would catch.
SETTINGS = "".join(f"confidential line {number}\n" for number in range(9))
ROUTES = 'import shop\n@app.get("/confidential")\ndef confidential_route():\n    return shop.price\n'
DIFFS = ["report --full", "report --markdown", "report --html -"]
REVIEWS = ["report --json", "review", "review --json", "review --mermaid"]


def run_a_loop(box):
    box.commit(
        {
            ".gitattributes": "vault/* filter=crypt\n",
            ".env.production": SETTINGS,
            "deploy": f"confidential\n{private_key(KEY_LINES)}",
            "vault/notes.txt": SETTINGS.upper(),
            "vault/prices.py": "def confidential_price():\n    return 1\n",
            "shop.py": f"price = 1\nif price:  # {TOKEN}\n" + "    price += 1\n" * 9,
        }
    )
    steps = [
        "echo confidential > local.txt; echo local.txt >> .gitignore; echo confidential >> .env.production",
        "mv vault/notes.txt moved.txt; echo 'def other(): ...' > vault/prices.py; rm deploy",
        "mv moved.txt again.txt; echo 'visible = 2' >> shop.py",
        "echo confidential >> again.txt",
    ]
    relay = Relay(box, *steps)
    assert (
        relay.run("4", "--task", "Work.", "--check", "false", "--stagnation-limit", "0", "--no-commit") == 4
    )
    return box.status()["id"]


@pytest.fixture(scope="module")
def looped():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        box = Sandbox(Path(scratch).resolve())
        run_a_loop(box)
        yield box
        box.close()


def shown(box, command, **options):
    result = box.loopctl(*command.split(), **options)
    assert result.stdout, result.stderr
    assert "confidential" not in result.stdout.lower()
    assert TOKEN[4:12] not in result.stdout
    return result.stdout


@pytest.mark.parametrize("command", [*DIFFS, "checkpoint show start", "checkpoint revert start"])
def test_a_diff_names_the_file_and_says_why_it_has_no_lines(looped, command):
    text = shown(looped, command)
    for words in ("visible = 2", "again.txt", ".env.production", "deploy"):
        assert words in text
    assert "Not shown, because it holds credentials" in text
    assert "Not shown, because git ignores or encrypts it" in text


@pytest.mark.parametrize("command", [*REVIEWS, "review HEAD --json"])
def test_a_review_takes_no_name_from_such_a_file(looped, command):
    text = shown(looped, command)
    assert "not read, because git ignores or encrypts it" in text or "mermaid" in command


def test_a_review_takes_no_route_from_an_encrypted_file_that_did_not_change(box):
    box.commit({"api.py": ROUTES, "shop.py": "price = 1\n"})
    box.write({"shop.py": "price = 2\n"})
    assert "/confidential" in box.loopctl("review", "--json").stdout
    box.write({".git/info/attributes": "api.py filter=crypt\n"})
    shown(box, "review --json")


def test_what_the_loop_recorded_is_withheld_when_git_can_no_longer_tell(box):
    name = run_a_loop(box)
    box.write({".gitattributes": None})
    shown(box, "checkpoint show 2")
    box.root.rename(box.base / "elsewhere")
    assert "visible = 2" in shown(box, f"report {name} --full", cwd=box.home)


def test_a_file_that_was_ignored_after_the_loop_is_withheld(box):
    box.commit({})
    Relay(box, "echo confidential > mine").run("1", "--task", "Work.", "--check", "false", "--no-commit")
    assert "confidential" in box.loopctl("report", "--full").stdout
    box.write({".gitignore": "mine\n"})
    shown(box, "report --full")


def test_a_stand_in_for_an_unsaved_file_is_a_binary_file_with_no_lines(root):
    (project := find_project(root)).make_state_folder()
    store, snapshots = project.state / "snapshots.git", Snapshots(project)
    git(root, "init", "--quiet", "--bare", store)
    write(root, {"text": "a = 1\n"})
    saved = f"100644,{git(store, 'hash-object', '-w', root / 'text').strip()}"

    def tree(entries):
        git(store, "read-tree", "--empty")
        for path, entry in entries.items():
            git(store, "update-index", "--add", "--cacheinfo", f"{entry},{path}")
        return git(store, "write-tree").strip()

    one, two, three, four, five, six = (f"160000,{digit * 40}" for digit in "123456")
    pair = (
        tree({"changed.py": one, "gone.py": two, "grown.py": saved, "shrunk.py": three}),
        tree({"changed.py": four, "new.py": five, "grown.py": six, "shrunk.py": saved}),
    )
    files, patches = changes_between(snapshots, [pair])[pair], Patches(snapshots, [pair], {})
    assert [(file.is_binary, file.lines, list(patches.lines(file))) for file in files] == [(True, 0, [])] * 5
    diff = diff_of(files, snapshots.entries(pair[1]), snapshots.read, {})
    review = review_diff(diff, from_rules(diff), "")
    assert {file.notes for file in review.files} == {("binary", "too large to save, or unreadable")}
    assert "submodule" not in json.dumps(review.model_dump())
