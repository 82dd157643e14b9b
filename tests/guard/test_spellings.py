"""The guard on a volume that ignores case and composition, which is injected into the lookup of paths."""

import os
import unicodedata

import pytest

from loopctl.guard.calls import Write
from loopctl.workspace.file_names import folded


@pytest.fixture
def forgiving_volume(monkeypatch):
    def spelled(path):
        found = "/"
        for name in os.fsdecode(os.path.abspath(path)).split("/")[1:]:
            names = os.listdir(found) if os.access(found + "/.", os.R_OK) else ()
            found = os.path.join(found, next((n for n in names if folded(n) == folded(name)), name))
        return found

    for name in ("stat", "lstat", "scandir"):
        real = getattr(os, name)
        monkeypatch.setattr(
            os,
            name,
            lambda path, real=real, **more: real(path if isinstance(path, int) else spelled(path), **more),
        )


@pytest.mark.usefixtures("forgiving_volume")
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("rm -rf .GIT", "history"),
        ("echo x > .Git/head", "history"),
        ("echo x > .git/REFS/heads/main", "history"),
        ("rm .git/HOOKS/Pre-Commit", "hooks"),
        ("echo x > Golden/a.txt", "protected"),
        ("rm -r GOLDEN", "protected"),
        ("rm .ENV", "protected"),
        ("find '../MY PROJÉ/Golden' -name a.txt -delete", "protected"),
        ("rm ~/.STATE/LoopCtl/latest", "own state"),
        ("echo x > '../MY PROJÉ/golden/a.txt'", "protected"),
        ("rm -rf '../MY PROJÉ'", "deletes all"),
    ],
)
def test_another_spelling_is_refused_too(guard, command, reason):
    decision = guard(command)
    assert (decision.action, reason in decision.reason) == ("deny", True)


@pytest.mark.usefixtures("forgiving_volume")
def test_another_spelling_of_the_project_is_inside_it(guard):
    for name in (guard.root.name.upper(), unicodedata.normalize("NFD", guard.root.name)):
        assert guard(Write(f"{guard.home}/{name}/src/app.py")).action == "allow"
    assert guard(Write("GOLDEN/a.txt"), to_repair={"golden/a.txt"}).action == "allow"


def test_other_spellings_are_other_files_where_case_counts(guard):
    if (guard.root / "GOLDEN").exists():
        pytest.skip("this volume ignores case")
    assert guard(Write("Golden/a.txt")).action == "allow"
    assert "outside" in guard(Write("../MY PROJÉ/src/app.py")).reason
    assert guard(Write("Golden/a.txt"), ignore=guard.policy.ignore.but(ignores_case=True)).action == "deny"
