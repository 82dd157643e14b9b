"""Whole runs among macOS's own files, and with git's settings as they are there."""

import pytest

from tests.support.crew import Crew
from tests.support.relay import PLAN
from tests.support.repository import TICK

LITTER = "for f in .DS_Store ._a.py golden/.DS_Store golden/._a; do printf '\\0\\5\\26' > $f; done"


@pytest.mark.parametrize("jobs", [False, True])
@pytest.mark.parametrize("save", ["true", "git add -A; git commit -qm Work"])
def test_untracked_finder_files_are_no_work_and_a_tracked_one_is(repo, box, jobs, save):
    repo.start({"golden/a": "", "kept/.DS_Store": "old\n"})
    repo.sh("echo mine > .DS_Store")
    work, flags = f"{LITTER}; echo new > kept/.DS_Store; {save}", ["--plan", PLAN, "--protect", "golden/*"]
    if jobs:
        assert Crew(box, Alpha=f"{work}; tick").run(*flags) == 0
    else:
        assert repo.run(f"{work}; {TICK}", flags=flags) == 0, repo.said
    assert repo.sh("git ls-files").split() == [".gitignore", PLAN, "golden/a", "kept/.DS_Store"]
    assert repo.committed("kept/.DS_Store") == "new\n"
    assert len(repo.sh("git worktree list").splitlines()) == 1


def test_a_protected_change_is_found_in_another_case_and_composition(repo):
    repo.start({"Cafe\u0301/a": ""})
    repo.sh("git config core.ignoreCase true")
    flags = ["--plan", PLAN, "--protect", "caf\u00e9/", "--max-iterations", "2"]
    assert repo.run(f"echo x > Cafe\u0301/a; {TICK}", "true", flags=flags) != 0
    assert "This file is protected" in repo.relay.prompt(1)
