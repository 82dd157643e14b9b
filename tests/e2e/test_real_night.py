"""A whole night in a real package, with the real client, the real pre-commit, a remote and a user at work."""

import json
import shlex
import shutil
import sys

from tests.support.files import TOOLS, write
from tests.support.model import Model, text, tool
from tests.support.relay import PLAN, checklist
from tests.support.sandbox import wait_for
from tests.support.tiers import lacking

PACKAGE = TOOLS / "inflection/source"
# For each task: the function, what it returns, and an example.
FUNCTIONS = {
    "constantize": ("underscore(word).upper()", "DeviceType", "DEVICE_TYPE"),
    "foreign_key": ('underscore(word) + "_id"', "DeviceType", "device_type_id"),
    "possessive": ("underscore(", "James", "James's"),
    "kebab_case": ('underscore(word).replace("_", "-")', "DeviceType", "device-type"),
    "dot_case": ('underscore(word).replace("_", ".")', "DeviceType", "device.type"),
}
BLOCKED, UNTIDY = "possessive", ("constantize", "kebab_case")
FINISHED = [name for name in FUNCTIONS if name != BLOCKED]
PASSWORD = "hunter" + "2" * 3 + "of-the-night"
# It notes each file that it fixes. Trailing spaces would not do: the client removes those itself.
END_OF_FILE_FIXER = """import pathlib, sys
for file in map(pathlib.Path, sys.argv[1:]):
    if not file.read_text().endswith("\\n"):
        file.write_text(file.read_text() + "\\n")
        with pathlib.Path(__file__).with_name("fixed").open("a") as log:
            print(file, file=log)
"""


def git(box, *arguments, **options):
    result = box.run("git", *arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def module_for(name):
    body = ["from inflection import underscore", "", "", f"def {name}(word: str) -> str:"]
    return "".join(f"{line}\n" for line in [*body, f"    return {FUNCTIONS[name][0]}"])


def example_for(name):
    _, word, result = FUNCTIONS[name]
    check = f"assert {name}({word!r}) == {result!r}"
    return f"from inflection.{name} import {name}\n\n\ndef test_{name}() -> None:\n    {check}\n"


def create(box, path, content):
    return tool("Write", file_path=str(box.root / path), content=content)


def edit(box, path, old, new):
    file = str(box.root / path)
    return [tool("Read", file_path=file), tool("Edit", file_path=file, old_string=old, new_string=new)]


def begin(box, name):
    module = module_for(name).rstrip() if name in UNTIDY else module_for(name)
    return [create(box, f"inflection/{name}.py", module), create(box, f"test_{name}.py", example_for(name))]


def finish(box, name):
    tick = edit(box, PLAN, f"[ ] Add {name}", f"[x] Add {name}")
    return [*tick, text(f"<loopctl:task>Add {name}</loopctl:task>\nIt is there, with a test.")]


def set_up_project(box, remote):
    if not PACKAGE.is_dir():
        lacking("the source of inflection is not installed: see what scripts/install-tools says")
    leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info")
    shutil.copytree(PACKAGE, box.root, ignore=leftovers, dirs_exist_ok=True)
    write(box.base, {"fixer.py": END_OF_FILE_FIXER, "fixed": ""})
    entry = shlex.join([sys.executable, str(box.base / "fixer.py")])
    hook = {"id": "eof", "name": "eof", "language": "system", "entry": entry, "types": ["python"]}
    git(box, "init", "--quiet", "--initial-branch=main")
    box.commit(
        {
            ".gitignore": "__pycache__/\n.env\n",
            ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}),
            PLAN: checklist(*(f"Add {name}" for name in FUNCTIONS)),
        }
    )
    git(box, "init", "--quiet", "--bare", "--initial-branch=main", str(remote))
    git(box, "remote", "add", "origin", str(remote))
    git(box, "push", "--quiet", "--set-upstream", "origin", "main")
    box.run("pre-commit", "install").check_returncode()


def leave_uncommitted_edits(box):
    """Returns the files as the user left them."""
    additions = {
        "MANIFEST.in": "include NOTES.rst\n",
        "README.rst": "\nA draft, not for anyone's eyes yet.\n",
    }
    files = {path: (box.root / path).read_text() + added for path, added in additions.items()}
    files |= {"ideas.txt": "Irregular verbs?\n", ".env": f"UPLOAD_PASSWORD={PASSWORD}\n"}
    box.write(files)
    git(box, "add", "MANIFEST.in")
    return files


def uncommitted_state(box):
    return [
        git(box, *command.split())
        for command in ("status --porcelain", "diff", "diff --cached", "stash list")
    ]


def test_four_tasks_and_the_users_commit_reach_the_remote_and_the_users_edits_stay(box):
    remote, clone = box.base / "remote.git", box.base / "clone"
    set_up_project(box, remote)
    first_files = git(box, "ls-files").split()
    users_files = leave_uncommitted_edits(box)
    state_before = uncommitted_state(box)
    users_commits = []

    def commit_as_the_user_and_block():
        box.write({"AUTHORS.rst": "Written by many.\n"})
        git(box, "add", "AUTHORS.rst")
        git(box, "commit", "--quiet", "--message=Name the authors", "--", "AUTHORS.rst")
        users_commits.append(git(box, "rev-parse", "HEAD").strip())
        question = """<loopctl:blocked reason="Is it James' or James's?" />"""
        return text(f"<loopctl:task>Add {BLOCKED}</loopctl:task>\n{question}")

    script = []
    for name in FUNCTIONS:
        script += begin(box, name)
        if name == BLOCKED:
            script += edit(
                box, "inflection/__init__.py", "import unicodedata", "import unicodedata  # half done"
            )
            script.append(commit_as_the_user_and_block)
        else:
            script += finish(box, name)
    with Model(script) as model:
        result = box.loopctl("run", "--push", ANTHROPIC_BASE_URL=model.url)
    shown = result.stdout + result.stderr

    assert (result.returncode, model.script, model.overrun) == (5, [], 0), shown
    openings = [r for r in model.requests if all(m["role"] != "assistant" for m in r["messages"])]
    assert len(openings) == 5
    status = box.status()
    assert [entry["task"] for entry in status["parked"]] == [f"Add {BLOCKED}"], shown
    assert status["undelivered"] == [], shown

    git(box, "clone", "--quiet", str(remote), str(clone))
    added = {path for name in FINISHED for path in (f"inflection/{name}.py", f"test_{name}.py")}
    assert set(git(box, "ls-files", cwd=clone).split()) == {*first_files, *added, "AUTHORS.rst"}
    touched = git(box, "log", "--format=", "--name-only", "--min-parents=1", cwd=clone).split()
    assert set(touched) == {*added, "AUTHORS.rst", PLAN}
    assert users_commits[0] in git(box, "rev-list", "HEAD", cwd=clone)
    for name in FUNCTIONS:
        assert f"[{' ' if name == BLOCKED else 'x'}] Add {name}" in (clone / PLAN).read_text()
    for name in FINISHED:
        assert (clone / f"inflection/{name}.py").read_text() == module_for(name)
    assert set((box.base / "fixed").read_text().split()) == {f"inflection/{name}.py" for name in UNTIDY}
    tests = box.run(sys.executable, "-m", "pytest", "--verbose", cwd=clone)
    assert tests.returncode == 0, tests.stdout
    for passed in ("test_inflection.py::test_pluralize_plurals", *(f"::test_{name}" for name in FINISHED)):
        assert f"{passed} PASSED" in tests.stdout

    assert {path: (box.root / path).read_text() for path in users_files} == users_files
    assert uncommitted_state(box) == state_before
    set_aside = box.loopctl("checkpoint", "show", status["parked"][0]["checkpoint"]).stdout
    assert "+import unicodedata  # half done" in set_aside
    assert PASSWORD not in shown + json.dumps(model.requests) + box.loopctl("report", "--markdown").stdout
    wait_for(lambda: not box.processes())
