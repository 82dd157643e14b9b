"""`report`, `verify`, `history`, `status --line` and `watch`, as commands."""

import json
import shutil
import subprocess

import pytest

from tests.support.relay import PLAN, Relay, blocked, checklist, tick
from tests.support.sandbox import BAD, DONE, GOOD, TYPED, wait_for

FIX = "echo 'count: int = 1' > a.py"
QUICK = ("--task", "Go.", "--check", "test -e done")


def report(box, *arguments, **options):
    result = box.loopctl("report", *arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def concerns(box):
    return {each["heading"]: each["items"] for each in report(box)["concerns"]}


def test_with_no_loop_each_says_so(box):
    assert box.loopctl("status", "--line").stdout == ""
    assert json.loads(box.loopctl("history", "--json").stdout)["loops"] == []
    for command in ("history", "watch", "watch --once", "watch --all"):
        result = box.loopctl(*command.split())
        assert (result.returncode, result.stdout[:15]) == (0, "No loop has run")
    for command in ("report", "verify", "report ../x"):
        result = box.loopctl(*command.split())
        assert (result.returncode, "loopctl history --all" in result.stderr) == (1, True)
    assert not box.state.exists()


def test_both_commands_in_the_report_reproduce_the_verdict_and_can_fail(box):
    box.commit({"my app/a.py": BAD, "my app/old.py": BAD, "b.py": BAD})
    flags = ("--task", "Fix.", "--zero-errors", "--check", "test -s 'a.py'", "--exclude", "old.py")
    assert Relay(box, FIX).run(*flags, cwd=box.root / "my app") == 0
    verdict = report(box)["verdict"]
    assert (verdict["word"], verdict["caveats"]) == ("Complete", [])
    assert [(each["holds"], each["evidence"]) for each in verdict["criteria"]] == [
        (True, "1 → 0"),
        (True, "0 new"),
        (True, "0 → 0"),
        (True, "0 open"),
    ]
    journal = box.status()["journal"]
    before = box.run("cat", journal).stdout

    def codes():
        return [box.run("sh", "-c", verdict[name]).returncode for name in ("verify", "check")]

    assert codes() == [0, 0]
    box.write({"my app/a.py": BAD})
    assert codes() == [1, 1]
    box.write({"my app/a.py": BAD.rstrip() + "  # type: ignore\n"})
    assert codes() == [1, 0]
    result = json.loads(box.loopctl("verify", "--json").stdout)
    assert (result["holds"], result["shortcuts"], result["changed"]) == (False, 1, ["my app/a.py"])
    assert "not covered by this report: my app/a.py" in report(box)["verdict"]["caveats"][0]
    assert box.run("cat", journal).stdout == before
    wait_for(lambda: not box.processes(), 10)


def test_verify_knows_old_errors_from_new_and_reads_the_plan_again(box):
    box.commit({**TYPED, "a.py": BAD, PLAN: checklist("One")})
    assert Relay(box, f"touch one; {tick('One')}").run() == 0
    assert report(box)["verdict"]["check"] == ""
    assert box.loopctl("verify").stdout.startswith("Holds: ")
    box.write({"b.py": BAD, PLAN: checklist("One")})
    assert "Does NOT hold: 1 error(s), 1 open task(s)" in box.loopctl("verify").stdout


def test_the_agents_word_alone_is_never_shown_as_complete(box):
    box.commit({"a.py": BAD})
    assert Relay(box, f"echo '{DONE}'").run("--task", "Go.", "--zero-errors", "--trust-marker") == 0
    verdict = report(box)["verdict"]
    assert (verdict["word"], verdict["tone"], verdict["criteria"][0]["holds"]) == (
        "Complete, unverified",
        "warn",
        False,
    )
    assert "unverified" in box.loopctl("status", "--line").stdout
    assert "Unverified" in box.loopctl("history").stdout
    assert box.loopctl("verify").returncode == 1


def test_what_could_not_be_measured_is_not_shown_as_holding(box):
    box.commit({"a.py": GOOD})
    flags = ("--task", "Go.", "--zero-errors", "--checker", "pyright")
    assert Relay(box, "echo '{' > pyrightconfig.json", "true").run(*flags) == 1
    found = report(box)
    assert (found["scores"], found["verdict"]["criteria"][0]["holds"]) == ([0, None, None], None)
    assert "Not measured" in concerns(box)
    for flags in ((), ("--markdown",), ("--html", "-")):
        assert "not measured" in box.loopctl("report", *flags).stdout


def test_all_that_needs_a_person_is_listed_and_the_answer_command_works(box):
    flaky = "import os\ndef test_moody():\n    assert not os.path.exists('../mood') or os.remove('../mood')\n"
    rate = "from rate import RATE\ndef test_rate():\n    assert RATE == 20\n"
    files = {"test_moody.py": flaky, "test_rate.py": rate, "rate.py": "RATE = 20\n"}
    box.commit({"a.py": BAD, PLAN: checklist("Mend it", "Ask; rm -rf 'x'"), **files})
    work = f"""echo 'count: int = "one"  # type: ignore' > a.py; touch ../mood
        echo 'RATE = 5' > rate.py; echo '{rate.replace("20", "5")}' > test_rate.py; {tick("Mend it")}"""
    flags = ("--plan", PLAN, "--zero-errors", "--test-command", "pytest", "--allow", "suppressions")
    assert Relay(box, work, f"echo 1 > half; {blocked('Which?')}").run(*flags) == 5
    found = concerns(box)
    assert list(found) == ["Parked tasks", "Allowed shortcuts", "Edited tests", "Flaky tests"]
    assert [item["subject"] for item in found["Edited tests"]] == ["test_rate.py"]
    assert "Which? Its edits are in checkpoint parked-" in found["Parked tasks"][0]["text"]
    assert [(task["outcome"], task["iterations"]) for task in report(box)["tasks"]] == [
        ("done", [1]),
        ("needs you", [2]),
    ]
    for flags in ((), ("--markdown",), ("--html", "-")):
        page = box.loopctl("report", *flags).stdout.lower()
        order = ["blocked", "parked tasks", "loopctl verify", "test_moody", "review order"]
        assert sorted(order, key=page.index) == order
    box.run("sh", "-c", found["Parked tasks"][0]["command"]).check_returncode()
    assert "Parked tasks" not in concerns(box)


def test_history_lists_old_loops_which_report_without_their_snapshots_or_folder(box):
    box.commit({"a.txt": "1\n"})
    relay = Relay(box, "echo 2 > a.txt", "echo 3 > a.txt; touch done")
    assert relay.run(*QUICK, "-m", "1") == 4
    # Or the next loop would take over that work, and with it the snapshots.
    box.run("git", "commit", "-qam", "Mine").check_returncode()
    assert relay.run(*QUICK) == 0
    new, old = json.loads(box.loopctl("history", "--json").stdout)["loops"]
    assert (new["state"], old["state"]) == ("complete", "max-iterations")
    rows = box.loopctl("history", COLUMNS="80").stdout.splitlines()
    assert rows[1].split()[:4] == [new["id"], "Complete", "1", "1→0"]
    assert box.loopctl("history", "-n", "1").stdout.endswith("and 1 more: --limit 0\n")
    assert "    1 +2" in box.loopctl("report", old["id"][-4:], "--iteration", "1").stdout

    box.loopctl("checkpoint", "prune", "--keep", "1").check_returncode()
    assert report(box, old["id"])["iterations"][0]["files"] is None
    for flags in (("--full",), ("--markdown",), ("--html", "-")):
        assert "snapshots were pruned" in box.loopctl("report", old["id"], *flags).stdout
    assert "pruned" in box.loopctl("verify", old["id"]).stderr

    shutil.rmtree(box.root)
    assert "my projé" in box.loopctl("history", "--all", cwd=box.home).stdout
    assert "+3" in box.loopctl("report", new["id"], "--full", cwd=box.home).stdout
    assert "is gone" in box.loopctl("verify", new["id"], cwd=box.home).stderr
    with open(old["journal"], "a") as journal:
        journal.write("nonsense\n")
    assert "Unreadable" in box.loopctl("history", "--all", cwd=box.home).stdout
    assert "is damaged" in box.loopctl("report", old["id"], cwd=box.home).stderr


def test_several_loops_are_watched_and_a_killed_one_is_not_shown_as_running(box):
    box.commit({"a.txt": "1\n"})
    (other := box.base / "other").mkdir()
    box.start("--check", "false", "--max-time", "2h", cwd=other)
    relay = Relay(box, "sleep 600")
    with relay.spawn(*QUICK) as runner:
        relay.wait_for_agent(0)
        screen = box.loopctl("watch", "--all", "--once").stdout
        assert all(
            words in screen for words in ("2 running", "my projé", "of 2h", "waiting for a Claude Code")
        )
        assert box.loopctl("status", "--line").stdout.startswith("loop running 0/50 · score 1→1 · ")
        assert "is running" in box.loopctl("verify").stderr
        assert "no verdict yet" in box.loopctl("report").stdout
        options = {"cwd": box.home, "env": box.env, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["loopctl", "watch", "--all"], **options) as watcher:
            watcher.stdout.readline()
            runner.kill()
            box.loopctl("cancel-loop", cwd=other).check_returncode()
            lines = watcher.communicate(timeout=60)[0]
    assert "my projé: Interrupted: its runner went away" in lines
    assert "other: Cancelled" in lines
    assert box.loopctl("status", "--line").stdout.startswith("loop interrupted")


def test_a_terminal_that_is_not_utf8_gets_plain_characters(box):
    box.commit({"a.txt": "1\n"})
    Relay(box, "touch done").run(*QUICK)
    for command in ("watch --once", "report", "history", "status --line", "watch"):
        output = box.loopctl(*command.split(), PYTHONIOENCODING="ascii").stdout
        assert (output.isascii(), "\\" in output, ">" in output) == (True, False, True), output


@pytest.mark.parametrize(
    "arguments", ["--markdown --json", "--html .", "--html no/such/file", "--iteration 9", "--iteration 0"]
)
def test_wrong_flags_get_one_line(box, arguments):
    box.start("--check", "false")
    result = box.loopctl("report", *arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
