import json

import pytest

from tests.support.sandbox import BAD, GOOD

UNSAFE = "def find(db, name):\n    db.execute(f\"SELECT * FROM t WHERE name = '{name}'\")\n"


def notes(box, *arguments, **options):
    result = box.loopctl("review", "--json", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return {
        file["path"]: file["notes"]
        for group in json.loads(result.stdout)["groups"]
        for file in group["files"]
    }


@pytest.mark.quick
def test_without_a_loop_it_reviews_the_uncommitted_work_from_any_folder(box):
    box.commit({"a.py": GOOD, "sub/b.md": "b"})
    assert box.loopctl("review").stdout == "No file changed in the uncommitted work.\n"
    box.write({"a.py": UNSAFE, "sub/c.md": "c"})
    assert notes(box, cwd=box.root / "sub") == {
        "a.py": ["1 security finding", "no test nearby"],
        "sub/c.md": [],
    }
    assert box.loopctl("review", "HEAD").stdout.startswith(
        "Review order for the working tree against HEAD: 2"
    )
    assert box.loopctl("review", "--mermaid").stdout.startswith("flowchart TB\n")


def test_it_reviews_a_loop_with_what_the_loop_measured(box):
    box.write({"src/a.py": BAD, "src/b.py": BAD})
    box.start("--path", "src")
    box.prompt()
    for text in (GOOD, BAD + "\n", GOOD + UNSAFE):
        box.edit({"src/a.py": text, "outside.py": UNSAFE})
        box.stop()
    expected = {
        "src/a.py": [
            "1 security finding",
            "1 returned finding",
            "rewritten in 3 iterations",
            "no test nearby",
        ],
        "outside.py": ["1 security finding", "no test nearby"],
    }
    assert notes(box) == expected
    first = box.status()["id"]
    box.loopctl("cancel-loop")
    box.start()
    assert notes(box) == {}
    assert notes(box, "--loop", first) == expected
    box.loopctl("cancel-loop")
    box.loopctl("checkpoint", "prune", "--keep", "1")
    assert "are gone" in box.loopctl("review", "--loop", first).stderr


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["nowhere..HEAD"], 2, "no revision 'nowhere'"),
        (["--", "--output=x..HEAD"], 2, "no revision '--output=x'"),
        (["--json", "--mermaid"], 2, "Choose one"),
        (["HEAD", "--loop", "1"], 2, "Choose one"),
        (["--loop", "1"], 1, "no loop 1"),
    ],
)
def test_bad_input_gets_one_line(box, arguments, code, words):
    box.commit({"a.py": GOOD})
    result = box.loopctl("review", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (code, "", 1)
    assert words in result.stderr


@pytest.mark.parametrize("arguments", [[], ["a..b"]])
def test_a_plain_folder_without_a_loop_has_nothing_to_review(box, arguments):
    result = box.loopctl("review", *arguments)
    assert result.returncode == 1
    assert ("no git working tree" if arguments else "no git repository") in result.stderr


def test_a_loops_review_says_what_it_leaves_out(box):
    box.commit({"a.py": BAD})
    box.start()
    box.write({"b.py": UNSAFE})
    assert "The loop is running" in box.loopctl("review").stdout
    box.loopctl("cancel-loop")
    assert "last measured, and left out: b.py." in box.loopctl("review").stdout
