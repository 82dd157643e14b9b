"""Submodules in worktrees, against real repositories."""

import pytest

from loopctl.delivery.submodule_copies import follow_landing, hand_over
from loopctl.errors import LoopctlError
from tests.support.crew import Crew, after_landing, worktrees
from tests.support.relay import PLAN, checklist, subjects, uncommitted
from tests.support.worktrees import must, sh, worktree_of

ADD = "git -c protocol.file.allow=always submodule -q add"
# The project has `lib`, and that has `deep`. Their remotes are bare repositories beside the project.
NEST = f"""set -e; top=$(dirname "$PWD")
for name in deep lib; do
    git init -q -b main $top/$name; echo 1 >$top/$name/$name.txt
    [ $name = deep ] || (cd $top/lib; {ADD} $top/deep.git deep)
    (cd $top/$name; git add -A; git commit -qm first; git clone -q --bare . ../$name.git)
done
git init -q; {ADD} $top/lib.git lib; git -c protocol.file.allow=always submodule -q update --init --recursive
git add -A; git commit -qm start"""
SETTINGS = "cat .git/config .git/modules/lib/config .git/modules/lib/modules/deep/config"
BUMP = """(cd lib/deep; echo 2 >deep.txt; git commit -qam two; git push -q origin HEAD:main)
(cd lib; echo 2 >lib.txt; git commit -qam two; git push -q origin HEAD:main)"""


def test_they_come_from_the_users_checkouts_at_the_committed_pointer(root):
    sh(root, f"{NEST}; rm -rf ../lib.git ../deep.git; cd lib; echo 2 >lib.txt; git commit -qam ahead")
    settings = sh(root, SETTINGS)

    made = worktree_of(root)

    assert sh(made.root, "cat lib/lib.txt lib/deep/deep.txt; git status --porcelain") == "1\n1"
    made.remove()
    assert (sh(root, SETTINGS), sh(root, "git status --porcelain; cat lib/lib.txt")) == (settings, "M lib\n2")


def test_a_commit_that_the_users_submodule_lacks_is_named(root):
    sh(root, f"{NEST}; git update-index --cacheinfo 160000,{'1' * 40},lib; git commit -qm pulled")
    with pytest.raises(LoopctlError, match=r"lacks the commit 1+, .* `git submodule update"):
        worktree_of(root)
    assert len(sh(root, "git worktree list").splitlines()) == 1


def test_a_checkout_with_changes_gets_the_commit_and_is_not_moved(root):
    sh(root, f"{NEST}; echo mine >lib/lib.txt")
    made, old = worktree_of(root), sh(root, "git rev-parse HEAD")
    new, inner = sh(made.root, f"{BUMP}; git commit -qam bump; git rev-parse HEAD HEAD:lib").split()

    hand_over(made.root, root, old, new)
    follow_landing(made.root, root, old, new)
    made.remove()

    assert sh(root / "lib", f"git gc -q --prune=now; cat lib.txt; git show {inner}:lib.txt") == "mine\n2"


def test_work_in_a_submodule_lands_and_the_other_jobs_follow(box):
    box.write({PLAN: checklist("a", "b", "c")})
    must(box, NEST)
    landed, push = after_landing(box, "a"), "git push -q origin HEAD:main"
    second = f"{landed}; (cd lib; echo b >b.txt; git add .; git commit -qm b; [ $turn = 1 ] || {push}); tick"
    third = f"{after_landing(box, 'b')}; {ADD} {box.base}/deep.git added; tick"
    crew = Crew(box, a=f"await b; {BUMP}; tick", b=second, c=third)

    check = f"echo $LOOPCTL_TASK $(cat lib/*.txt lib/deep/*.txt) >>{box.base}/checks"
    assert crew.run("--check", check) == 0, crew.result.stdout

    assert "submodule lib. Commit it there, and push that" in crew.prompt("b", 2)
    assert {"b b 2 2", "c b 2 2"} <= set((box.base / "checks").read_text().splitlines())
    assert (subjects(box), uncommitted(box), worktrees(box)) == (["a", "b", "c"], [], 0)
    assert must(box, "cat lib/*.txt lib/deep/*.txt added/*.txt; git -C added fsck").split() == [
        "b",
        "2",
        "2",
        "2",
    ]
