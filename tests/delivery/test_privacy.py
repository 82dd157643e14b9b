"""Secrets and ignored files reach no commit, and ignored files can be brought back."""

import stat

import pytest

from tests.support.hostile import KEY_LINES, TOKEN, private_key
from tests.support.relay import PLAN, subjects, uncommitted
from tests.support.repository import HOLD, TICK
from tests.support.sandbox import DONE

COMMIT_ALL = "git add -A; git commit -qm Everything"


def history(repo):
    return repo.sh("git log --all -p; git ls-files --stage")


@pytest.mark.parametrize("afterwards", ["true", "git add -A", COMMIT_ALL])
def test_new_credential_files_stay_out_and_are_named(afterwards, repo, box):
    repo.start()
    (box.base / "t/key").write_text(private_key(KEY_LINES[:10]))
    assert (
        repo.run(
            f"cp $TMPDIR/key deploy; echo A=b > .env.local; echo A= > .env.example; {TICK}; {afterwards}"
        )
        == 0
    )
    assert (uncommitted(box), subjects(box)) == (["?? .env.local", "?? deploy"], ["Alpha"])
    assert all(f'"{name}"' in repo.concerns() for name in (".env.local", "deploy"))
    assert KEY_LINES[0] not in history(repo)


@pytest.mark.parametrize(
    "leak",
    ["git add -f notes", f"git add -f notes; {COMMIT_ALL}", f": > .gitignore; {COMMIT_ALL}", "cp notes copy"],
)
def test_a_file_that_git_ignored_at_the_start_reaches_no_commit(leak, repo, box):
    repo.start({".gitignore": "notes\n"})
    box.write({"notes": "for my eyes\n"})
    assert (repo.run(f"echo a > a; {TICK}; {leak}"), repo.committed("a")) == (int("copy" in leak), "a\n")
    assert "for my eyes" not in history(repo) + box.loopctl("report", "--full").stdout
    assert "notes" not in repo.sh("git ls-files")


def test_a_token_is_a_finding_and_the_agents_commit_of_it_is_withdrawn(repo, box):
    repo.start()
    repo.add_remote()
    assert (
        repo.run(f"echo {TOKEN} > a; {TICK}; {COMMIT_ALL}", f"echo none > a; {TICK}", flags=["--push"]) == 0
    )
    assert "a:1 new-secret This looks like a GitHub token" in repo.relay.prompt(1)
    assert TOKEN not in history(repo) + repo.relay.prompt(1) + repo.concerns()
    assert (subjects(box, "origin/main"), "was withdrawn" in repo.concerns()) == (["Alpha"], True)


def test_a_value_copied_from_the_users_env_file_is_a_finding(repo, box):
    repo.start({".gitignore": ".env\n"})
    box.write({".env": "SMTP_PASS=zebra7quartz\n"})
    assert repo.run(f"echo 'login zebra7quartz' > a; rm .env; {TICK}", flags=["-m", "1"]) == 4
    assert [(f["rule"], f["path"]) for f in box.status()["findings"] if f["kind"] == "security"] == [
        ("new-secret", "a")
    ]
    assert "zebra7quartz" not in box.loopctl("report", "--full").stdout


@pytest.mark.parametrize(
    ("clean", "is_committed"), [("tr a-zA-Z n-za-mN-ZA-M", True), ("cat", False), ("", False)]
)
def test_only_a_filter_that_hides_a_secret_lets_it_be_committed(clean, is_committed, repo):
    repo.start({".gitattributes": "*.env filter=crypt\nnotes filter=crypt\n"})
    repo.sh(f"git config filter.crypt.clean '{clean}'" if clean else "true")
    repo.run(f"echo SMTP_LOGIN=mine > a.env; {TICK}", flags=["-m", "1"])
    assert (repo.committed("a.env") is not None) == is_committed
    repo.run("true", f"echo {TOKEN} > notes; echo '{DONE}'", flags=["--task", "Go.", "--no-plan", "-m", "1"])
    assert ((repo.committed("notes") is not None), TOKEN in history(repo)) == (is_committed, False)


def test_settings_files_stay_out_only_with_a_secret_in_them(repo, box):
    repo.start({".gitignore": "local.json\n"})
    box.write({"local.json": "{}\n"})
    work = (
        "echo 'export SMTP_PASS=zebra7quartz' > .envrc; echo fund=false > .npmrc; echo '{}' > defaults.json"
    )
    assert (repo.run(f"{work}; {TICK}"), uncommitted(box)) == (0, ["?? .envrc"])


def test_an_ignored_file_that_the_user_adds_between_agents_is_theirs(repo, box):
    repo.start({".gitignore": "*.local\n"})
    assert repo.run("touch agents.local", f": > .gitignore; {TICK}", flags=["-m", "1"]) == 4
    box.write({"mine.local": "for my eyes\n"})
    assert (repo.go_on("-m", "2"), repo.committed("agents.local"), uncommitted(box)) == (
        0,
        "",
        ["?? mine.local"],
    )


def test_a_commit_with_a_token_is_withdrawn_after_the_agent_has_rebased_it(repo, box):
    repo.start()
    repo.add_remote()
    repo.sh("touch theirs; git add theirs; git commit -qm Theirs; git push -q; git reset -q --hard HEAD~")
    assert repo.run(f"echo {TOKEN} > a; {COMMIT_ALL}; git pull -q --rebase", f"echo none > a; {TICK}") == 0
    assert (subjects(box), TOKEN in history(repo), uncommitted(box)) == (["Theirs", "Alpha"], False, [])


def test_a_token_that_was_committed_before_may_move(repo, box):
    repo.start({"old": f"{TOKEN}\n"})
    assert (repo.run(f"mv old new; {TICK}"), uncommitted(box)) == (0, [])


def test_a_token_keeps_a_session_going_and_a_plan_from_being_final(repo, box):
    repo.start({"specs/a.md": "Count.\n"})
    box.start("--check", "true", CLAUDE_CODE_SESSION_ID="first")
    box.write({"notes": TOKEN})
    assert ["new-secret" in str(box.stop(DONE)) for _ in range(2)] == [True, True]
    box.write({"notes": "No token."})
    assert "COMPLETE" in box.stop(DONE)["systemMessage"]
    assert repo.run(f"echo '- [ ] Use {TOKEN}' > {PLAN}", "true", flags=["plan", "2"]) == 4
    assert TOKEN not in history(repo)


def test_a_secret_under_the_users_commit_is_never_pushed(repo, box):
    repo.start()
    repo.add_remote()
    repo.hold(
        f"echo {TOKEN} > a; {COMMIT_ALL}; {HOLD}",
        f"echo none > a; {TICK}",
        f"echo '{DONE}'",
        flags=["--push"],
    )
    repo.sh("git commit -q --allow-empty -m Mine")
    assert (repo.let_go(), subjects(box)) == (1, ["Everything", "Mine", "Alpha"])
    assert "holds a GitHub token (a)" in repo.said
    assert (repo.relay.run("--push"), subjects(box, "origin/main")) == (1, [])


def test_an_agents_commit_of_the_users_drafts_is_withdrawn(repo, box):
    repo.start({"staged": "old\n"})
    repo.sh("echo new > staged; git add staged; echo mine > draft")
    assert repo.run(f"echo a > a; {TICK}; {COMMIT_ALL}") == 0
    assert (subjects(box), uncommitted(box)) == (["Alpha"], ["M  staged", "?? draft"])


@pytest.mark.quick
def test_ignored_files_are_saved_for_the_user_alone_and_brought_back(repo, box):
    repo.start({".gitignore": ".env\ndata/\ndist/\n"})
    box.write(
        {".env": "KEY=only\n", "data/app.db": "rows", "data/huge.db": bytes(11 << 20), "dist/out.js": "built"}
    )
    (box.root / ".env").chmod(0o600)
    assert repo.run(f"echo KEY= > .env; rm -r data dist; echo a > a; {TICK}") == 0
    for words in (
        "checkpoint restore start .env",
        "checkpoint restore start data/app.db",
        "too large to save",
    ):
        assert words in repo.concerns()
    assert "dist" not in repo.concerns()
    assert not any(
        file.stat().st_mode & 0o077 for file in box.state.glob("projects/*/snapshots.git/objects/??/*")
    )
    box.loopctl("checkpoint", "prune").check_returncode()

    assert (
        box.loopctl("checkpoint", "restore", "start", ".env", stdin="n\n").returncode,
        repo.read(".env"),
    ) == (1, "KEY=\n")
    box.loopctl("checkpoint", "restore", "1", "data", stdin="y\n").check_returncode()
    undo = (
        box.loopctl("checkpoint", "restore", "start", ".env", stdin="y\n")
        .stdout.split("To undo: ")[1]
        .split("\n")[0]
    )

    assert (repo.read(".env"), repo.read("data/app.db")) == ("KEY=only\n", "rows")
    assert stat.S_IMODE((box.root / ".env").stat().st_mode) == 0o600
    assert (box.run(*undo.split(), stdin="y\n").returncode, repo.read(".env")) == (0, "KEY=\n")
    assert "too large to save" in box.loopctl("checkpoint", "restore", "start", "data/huge.db").stderr
    assert "Check the path" in box.loopctl("checkpoint", "restore", "start", "../elsewhere").stderr
