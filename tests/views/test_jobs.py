"""Nights with several jobs, seen through every view."""

import contextlib
import json
import re
import shlex
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from loopctl.history.chronicle import read_chronicle
from loopctl.history.live_loops import Followed
from loopctl.loop.job_transitions import with_crew
from loopctl.loop.recording import record
from loopctl.loop.run_transitions import add_spend
from loopctl.model.terms import Spend
from loopctl.views.narration import Narrator
from loopctl.views.watch.frames import Frames
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store
from tests.support.browser import browser, visit
from tests.support.crew import Crew, after_landing
from tests.support.files import write
from tests.support.hostile import ESCAPES, MARKUP, TOKEN
from tests.support.relay import PLAN, checklist, tick
from tests.support.sandbox import Sandbox, wait_for

pytestmark = pytest.mark.full
COSTS = {"rename": 1.0, "caller": 0.5, "clash": 0.25}
WORDS = f"{TOKEN} {ESCAPES} {MARKUP}"


@contextlib.contextmanager
def sandbox():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        contextlib.closing(Sandbox(Path(scratch).resolve())) as box,
    ):
        yield box


def document(box, *command):
    return json.loads(box.loopctl(*command, "--json").stdout)


@pytest.fixture(scope="module")
def night():
    """`rename` lands. Then `caller` fails on the tip and `clash` conflicts, and both land at a second try."""
    with sandbox() as box, contextlib.ExitStack() as cleanup:
        box.commit({PLAN: checklist(*COSTS), "name.txt": "old\n", "list.txt": "first\n"})
        late = after_landing(box, "rename")
        crew = Crew(
            box,
            rename="printf 'One.\\nAnother.\\n'; await go; echo new > name.txt; echo a >> list.txt; tick",
            caller=f"echo 'Reading the name.'; {late}; cp name.txt use.txt; tick",
            clash=f"echo Listing.; {late}; grep -v '^[<=>|b]' list.txt > $here/list; echo b >> $here/list;"
            "cat $here/list > list.txt; tick",
        )
        runner = crew.spawn("--check", "! [ -e use.txt ] || cmp name.txt use.txt", "--no-defaults", jobs=3)
        cleanup.callback(runner.terminate)
        said = ("Another.", "Reading the name.", "Listing.")
        wait_for(lambda: all(words in (box.base / "output").read_text() for words in said), 120)
        store = Store(Project(box.root, Path(box.env["LOOPCTL_HOME"])))
        loop = store.load()
        for job in loop.jobs.values():
            record(store, loop, add_spend, Spend(tokens=100, cost=COSTS[job.task]), job.id)
        followed = Followed(store.folder(loop.id))
        commands = ("status", "status --json", "status --line", "tasks", "watch --once", "watch --all --once")
        meanwhile = {command: box.loopctl(*command.split()).stdout for command in commands}
        crew.tell("go")
        assert runner.wait(300) == 0, (box.base / "output").read_text()
        report = document(box, "report")
        yield SimpleNamespace(box=box, store=store, meanwhile=meanwhile, followed=followed, report=report)


def test_status_and_tasks_list_the_jobs(night):
    status = json.loads(night.meanwhile["status --json"])
    rows = [(job["slot"], job["task"], job["stage"], Path(job["folder"]).name) for job in status["jobs"]]
    assert rows == [(slot, task, "working", f"job-{slot}") for slot, task in enumerate(COSTS, 1)]
    assert (status["max_jobs"], status["jobs"][1]["cost"]) == (3, 0.5)
    assert re.search(r"2 caller \(working for .*, with sh run\)", night.meanwhile["status"])
    assert "3 jobs" in night.meanwhile["status --line"]
    assert re.search(r"in hand +clash \(job 3, working\)", night.meanwhile["tasks"])
    assert document(night.box, "status")["jobs"] == []


@pytest.mark.parametrize("command", ["watch --once", "watch --all --once"])
def test_watch_has_a_lane_for_each_job_with_its_own_last_action(night, command):
    for lane in ('1 working .* rename\\s+"Another."', '2 working .* sh run +caller\\s+"Reading the name."'):
        assert re.search(lane, night.meanwhile[command])


def test_many_lanes_fit_any_screen_and_a_held_job_stays_in_sight(night, monkeypatch):
    loop, first = night.followed.loop, next(iter(night.followed.loop.jobs.values()))
    jobs = {str(n): first.but(id=str(n), slot=n, task=f"Task {n} {'長い ' * 40}") for n in range(1, 33)}
    jobs["32"] = jobs["32"].but(stage="held", held="it would overwrite yours")
    monkeypatch.setattr(night.followed, "loop", with_crew(loop, size=32, jobs=jobs))
    for width in (1, 20, 59, 80, 200):
        for height in (1, 6, 12, 23, 60):
            lines = Frames().one(night.followed, width, height)
            assert len(lines) <= height
            assert max(line.cell_len for line in lines) <= width
    small, tall = ("\n".join(line.plain for line in Frames().one(night.followed, 80, h)) for h in (23, 50))
    assert all(words in small for words in ("31 of 32 busy, 1 held", "32 held", "more: "))
    assert tall.count(" working ") == 31
    monkeypatch.setattr(
        night.followed, "loop", replace(loop, status=loop.status.but(running_since=time.time()))
    )
    assert "0 of 3 busy, 3 waiting" in "".join(line.plain for line in Frames().one(night.followed, 80, 23))


def test_each_line_of_a_job_names_its_task(night):
    output = (night.box.base / "output").read_text()
    assert "Jobs:     3 at once" in output
    lines = output[output.index("\n[") + 1 : output.index("\n\nRalph Loop: COMPLETE")].split("\n")
    assert all(re.match(r"\[(1 rename|2 caller|3 clash)\] ", line) for line in lines)
    assert {
        "[1 rename]   Another.",
        "[2 caller] Sent back: it fails, alone or with the work that landed meanwhile",
        "[3 clash] Sent back: it conflicts with the new tip",
    } <= set(lines)
    assert not re.search("Next:|Iteration \\d", output)


def test_in_a_terminal_a_long_line_wraps_beside_its_label(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    Narrator()({"event": "text", "slot": 2, "task": "A task with a very long name", "text": "word " * 30})
    lines = re.sub("\x1b\\[\\d+m", "", capsys.readouterr().out).splitlines()
    assert {line[:18] for line in lines} == {"2 A task with … │ "}
    assert (max(map(len, lines)) <= 60, "".join(lines).count("word")) == (True, 30)


def test_each_iteration_has_its_own_task_diff_cost_and_commit(night):
    by_task = {
        task: [each for each in night.report["iterations"] if each["tasks"] == [task]] for task in COSTS
    }
    outcomes = {task: [each["outcome"] for each in tries] for task, tries in by_task.items()}
    assert outcomes == {
        "rename": ["accepted"],
        "caller": ["failed (tip moved)", "accepted"],
        "clash": ["conflict", "accepted"],
    }
    for task, (*failed, landed) in by_task.items():
        shown = night.box.run("git", "show", "--name-only", "--format=%s", landed["commit"]).stdout.split()
        assert shown == [task, *(file["path"] for file in landed["files"])]
        assert by_task[task][0]["effort"]["cost"] == COSTS[task]
        assert not any(each["commit"] for each in failed)
    tasks = {task["name"]: task for task in night.report["tasks"]}
    assert {name: task["effort"]["cost"] for name, task in tasks.items()} == COSTS
    assert tasks["caller"]["effort"]["added"] == 2
    (agent,) = night.report["agents"]
    assert (tasks["clash"]["agents"], agent["tasks_done"], agent["cost"]) == ([agent["name"]], 3, 1.75)


def test_an_attempt_that_did_not_land_is_no_rewrite_and_leaves_the_score(night):
    chronicle = read_chronicle(night.store, night.store.load())
    assert chronicle.rewrites == {"name.txt": 1, "use.txt": 1, "list.txt": 2}
    assert not chronicle.returned
    assert night.report["scores"] == sorted(night.report["scores"], reverse=True)


def test_the_timeline_accounts_for_each_tasks_time(night):
    timeline = night.report["timeline"]
    spans = [span for span in timeline["spans"] if span["task"] == "caller"]
    stages = [span["stage"] for span in spans if span["stage"] in ("working", "judging", "landing")]
    assert (stages[:4], stages[-1]) == (["working", "judging", "working", "judging"], "landing")
    assert [span["start"] for span in spans[1:]] == pytest.approx(
        [span["start"] + span["seconds"] for span in spans[:-1]], abs=0.01
    )
    assert sum(timeline["stages"].values()) == pytest.approx(
        sum(s["seconds"] for s in timeline["spans"]), abs=0.1
    )
    assert timeline["seconds"] < sum(timeline["stages"].values()) < 3 * timeline["seconds"]
    for flags in ([], ["--markdown"]):
        page = night.box.loopctl("report", *flags).stdout
        assert re.search(r"(?m)^caller .*✗.*✓$", page)
        assert "✓ landed 3   ! conflict 1   ✗ failed (tip moved) 1" in page


@pytest.fixture(scope="module")
def held():
    """One task is parked, and the other would overwrite a file of the user's. Their titles are hostile."""
    with sandbox() as box:
        box.commit({PLAN: checklist(f"First {WORDS}", f"Second {WORDS}")})
        write(box.root, {"mine.txt": "mine\n"})
        agent = (
            f"printf '%s\\n' {shlex.quote(WORDS)};"
            f"if [ $LOOPCTL_SLOT = 1 ]; then echo a > mine.txt; {tick('First')};"
            """else echo '<loopctl:blocked reason="Why?" />'; fi"""
        )
        box.output = box.loopctl("run", "--jobs", "2", "--no-defaults", "--agent-command", agent).stdout
        yield box


def test_a_held_landing_is_a_concern_and_its_worktree_is_named(held):
    report = document(held, "report")
    (item,) = next(each["items"] for each in report["concerns"] if each["heading"] == "Held landings")
    assert ("mine.txt" in item["text"], item["command"]) == (True, "loopctl resume")
    assert [task["outcome"] for task in report["tasks"]] == ["needs you", "held"]
    assert "mine.txt" in next(span["why"] for span in report["timeline"]["spans"] if span["stage"] == "held")
    *_, stays, advice = held.output.splitlines()
    assert (Path(stays.rpartition(" stays: ")[2]) / "mine.txt").read_text() == "a\n"
    assert advice == "Once that is put right, go on with `loopctl resume`."


@pytest.mark.parametrize(
    "command", ["", "report", "report --markdown", "status --json", "watch", "watch --once"]
)
def test_a_jobs_title_stays_text(held, command):
    output = held.loopctl(*command.split(), COLUMNS="400").stdout if command else held.output
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", output)
    assert TOKEN[4:20] not in output
    assert re.search(r"First \\?\[masked", output)


def test_in_the_browser_the_timeline_is_text_and_leads_to_the_iterations(held, tmp_path):
    held.loopctl("report", "--html", str(file := tmp_path / "report.html")).check_returncode()
    with browser() as chromium:
        page, incidents = visit(chromium, file, bypass_csp=True)
        assert page.locator("script, img").count() == 0
        assert MARKUP[:40] in page.locator("#timeline .name").first.text_content()
        track, span = (page.locator(it).first.bounding_box() for it in (".track", ".track .is-judging"))
        assert track["x"] < span["x"] < span["x"] + span["width"] <= track["x"] + track["width"]
        page.locator("#timeline a.mark").click()
        assert (page.locator("#i1").is_visible(), incidents) == (True, [])


def test_work_that_was_given_up_is_a_concern():
    with sandbox() as box:
        box.commit({PLAN: checklist("mine")})
        write(box.root, {"mine.txt": "the user's\n"})
        assert Crew(box).run("--no-defaults") == 1
        box.loopctl("cancel-loop").check_returncode()
        (concern,) = document(box, "report")["concerns"]
        assert (concern["heading"], "checkpoint show unlanded" in str(concern)) == ("Given up", True)
        assert "stays" not in box.loopctl("status").stdout
