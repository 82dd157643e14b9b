"""Names as macOS has them, with real git.

Linux tells all spellings apart, so a hard link stands in for a second spelling of one file.
"""

import pytest

from loopctl.landing.branch import in_the_way, move_forward
from loopctl.model.scope import IgnoreRules, Scope
from loopctl.review.ranges import open_range
from loopctl.shortcuts.protected import unsaved_protected
from loopctl.toolkit.checker import relative
from loopctl.workspace.file_names import ignores_case
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.project import find_project
from loopctl.workspace.repository import Repository
from loopctl.workspace.tree import Changes, capture_ignore_rules, in_scope, scan
from loopctl.workspace.watcher import Watcher
from tests.support.files import git, write

NFC, NFD = "caf\u00e9", "cafe\u0301"
BOTH_WAYS = pytest.mark.parametrize(("typed", "listed"), [(NFC, NFD), (NFD, NFC)])


@pytest.fixture
def tells_spellings_apart(tmp_path):
    (tmp_path / NFC).touch()
    if (tmp_path / NFD).exists() or (tmp_path / NFC.upper()).exists():
        pytest.skip("this volume takes two spellings for one name")


def scope_of(root, **fields):
    return Scope(root=str(root), ignore=capture_ignore_rules(root), **fields)


def commit(root, files):
    git(root, "init", "-q")
    write(root, files)
    git(root, "add", "--", *files)
    git(root, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Files")
    return git(root, "rev-parse", "HEAD").strip()


@pytest.mark.usefixtures("tells_spellings_apart")
def test_a_volume_ignores_case_if_another_spelling_is_the_same_file(root):
    write(root, {"a": ""})
    assert not ignores_case(root)
    write(root, {"A": ""})
    assert not ignores_case(root)
    (root / "A").unlink()
    (root / "A").hardlink_to(root / "a")
    assert ignores_case(root)


@pytest.mark.parametrize("setting", ["true", "false"])
def test_ignore_rules_heed_case_as_git_does(root, setting):
    commit(root, {".gitignore": "build/\n*.LOG\n"})
    git(root, "config", "core.ignoreCase", setting)
    write(root, {"Build/a.py": "", "a.log": ""})
    assert sorted(scan(scope_of(root)).files) == sorted(
        git(root, "ls-files", "-co", "--exclude-standard").split()
    )


def test_an_ignored_file_is_protected_in_any_case_under_its_own_name(root):
    write(root, {"Keys/A.PEM": ""})
    assert list(unsaved_protected(root, ["keys/*.pem"], set(), [], any_case=True)) == ["Keys/A.PEM"]
    assert not unsaved_protected(root, ["keys/*.pem"], set(), [], any_case=False)


@BOTH_WAYS
def test_patterns_match_either_composition(root, typed, listed):
    write(root, {f"{listed}/a.py": "", "b.py": ""})
    tree = scan(scope_of(root))
    assert compile_patterns([f"{typed}/"]).match_file(f"{listed}/a.py")
    assert in_scope(scope_of(root, paths=(typed,)), tree) == [f"{listed}/a.py"]
    assert in_scope(scope_of(root, excludes=(f"{typed}/",)), tree) == ["b.py"]
    assert list(unsaved_protected(root, [f"{typed}/a.py"], set(), [], any_case=False)) == [f"{listed}/a.py"]


@BOTH_WAYS
@pytest.mark.usefixtures("tells_spellings_apart")
def test_an_ignore_rule_in_the_other_composition_hides_no_tracked_file(root, typed, listed):
    commit(root, {".gitignore": f"{typed}/\n", f"{listed}/tracked": ""})
    write(root, {f"{listed}/new": ""})
    assert sorted(scan(scope_of(root)).files) == [".gitignore", f"{listed}/tracked"]


@pytest.mark.usefixtures("tells_spellings_apart")
@pytest.mark.parametrize("is_one_file", [True, False])
def test_a_decomposed_name_is_gits_composed_one_only_if_both_are_one_file(root, is_one_file):
    commit(root, {NFC: "text"})
    git(root, "config", "core.precomposeUnicode", "true")
    if is_one_file:
        (root / NFD).hardlink_to(root / NFC)
    else:
        write(root, {NFD: "text"})
    assert set(scan(scope_of(root)).files) == ({NFC} if is_one_file else {NFC, NFD})
    assert relative(root / NFD, root) == (NFC if is_one_file else NFD)


def test_only_tracked_finder_files_are_files_of_the_project(root):
    commit(root, {"a.py": "", "kept/.DS_Store": "", "kept/._b": ""})
    watcher = Watcher(scope_of(root))
    watcher.look()
    write(root, {".DS_Store": "x", "._a.py": "\0", "kept/._c": "", "kept/._b": "new"})
    assert watcher.look() == Changes(modified=frozenset({"kept/._b"}))
    watcher.close()
    tree = scan(scope_of(root), thorough=True)
    assert (sorted(tree.files), tree.ignored) == (["a.py", "kept/.DS_Store", "kept/._b"], {})
    assert Repository(find_project(root)).uncommitted() == {"kept/._b"}
    with open_range(root, None) as (diff, _):
        assert sorted(diff.files) == sorted(tree.files)


def test_a_folder_with_such_a_name_is_ordinary(root):
    write(root, {"._folder/a.py": "", "._a.py": ""})
    assert list(scan(scope_of(root)).files) == ["._folder/a.py"]


def test_rules_that_were_stored_without_tracked_finder_files_lose_none(root):
    write(root, {".DS_Store": ""})
    assert list(scan(Scope(root=str(root), ignore=IgnoreRules())).files) == [".DS_Store"]


def test_finder_files_do_not_stop_a_landing(root):
    tip = commit(root, {"was_a_folder/a": ""})
    git(root, "rm", "-qr", "was_a_folder")
    landed = commit(root, {"was_a_folder": "file", ".DS_Store": "tracked"})
    git(root, "reset", "-q", "--hard", tip)
    write(root, {"was_a_folder/.DS_Store": "", ".DS_Store": "", "._other": ""})
    (project := find_project(root)).make_state_folder()
    repository = Repository(project)
    assert not in_the_way(repository, tip, repository.between(tip, landed))
    move_forward(repository, tip, landed, ())
    assert git(root, "status", "--porcelain").split() == ["??", "._other"]
