"""A job's agent keeps to its own worktree, even where all of this lies in a temporary folder."""

import pytest

from loopctl.guard.calls import Run, Write
from loopctl.guard.decide import decide
from loopctl.guard.policy import Policy
from tests.support.files import write

DENIED = """
echo x > $MAIN/app.py
rm ../job-2/app.py
cp app.py ../notes.txt
echo x > linked/app.py
rm .git
git -C $MAIN commit -am mine
git -C $MAIN branch -f main HEAD
cd ../job-2 && git reset HEAD~
git --git-dir=$MAIN/.git reset --soft HEAD~
GIT_DIR=$MAIN/.git git update-ref HEAD abc
git branch -f main HEAD
git branch -D feature
git branch backup
git tag v1
git update-ref refs/heads/main HEAD
git update-ref --stdin
git symbolic-ref HEAD refs/heads/main
git checkout -b mine
git checkout -B main
git checkout feature
git checkout release/1.2
git switch -c mine
git switch feature
git rebase main feature
git rebase --update-refs main
git fetch . HEAD:feature
git push origin HEAD:main
git worktree remove ../job-2
git worktree prune
git stash
git stash pop
git stash -m list
cd src && git stash clear
git config user.name Agent
git remote remove origin
git reflog expire --all
git gc --prune=now
"""
LET_THROUGH = """
echo x > app.py
echo x > $TMPDIR/scratch
cat $MAIN/app.py
git -C $MAIN log --oneline
git -C $MAIN branch -a
git add -A && git commit -m mine
git reset --hard
git branch
git branch --list 'feat*'
git branch --contains HEAD
git tag --sort -creatordate
git checkout app.py
git checkout -- deleted.py
git checkout src/deleted.py
git checkout '*.py'
git checkout HEAD~1
git checkout 3f9ed5b
git checkout --theirs app.py
git -C $MAIN check-ignore .env
git bisect start HEAD HEAD~4
git submodule update --init
git checkout main -- app.py
git checkout --detach main
git rebase main
git merge main
git fetch git@example.com:a/b.git
git worktree list
git stash list
git config user.name
git config --get-regexp user Test
git remote -v
git reflog
cd nested && git checkout -b mine && git stash
cd $TMPDIR && git init sample && git -C sample branch mine
"""


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    base = tmp_path_factory.mktemp("jobs").resolve()
    main, root = base / "shop", base / "shop.loopctl/job-1"
    write(main, {".git/HEAD": "", "app.py": ""})
    write(root, {".git": "", "app.py": "", "src/a.py": "", "nested/.git/HEAD": "", "../job-2/app.py": ""})
    (root / "linked").symlink_to(main)
    variables = {"MAIN": str(main), "TMPDIR": str(base)}
    places = {"temporary": [base], "others": [main, root.parent], "added": lambda: [main]}
    return Policy(root, base / "home", base / "state", variables=variables, **places)


@pytest.mark.parametrize("command", DENIED.strip().splitlines())
def test_denied(policy, command):
    assert decide(policy, Run(command)).action == "deny"


@pytest.mark.parametrize("command", LET_THROUGH.strip().splitlines())
def test_let_through(policy, command):
    assert decide(policy, Run(command)).action not in ("deny", "ask")


def test_the_agent_is_told_where_its_own_worktree_is(policy):
    assert f"your own worktree, {policy.root}" in decide(policy, Write("../job-2/app.py", "")).reason
