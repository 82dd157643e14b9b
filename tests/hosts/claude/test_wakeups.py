"""An agent that schedules a wake-up and ends its response."""

import json
import shutil
import time
from pathlib import Path

import pytest

from loopctl.hosts.claude.wakeups import MOST_SLEEPS
from tests.support.client import converse, terminal
from tests.support.model import shell, text, tool
from tests.support.sandbox import DONE, told, wait_for

WAKEUP, ONCE, DAILY = json.loads(Path(__file__).with_name("session_crons.json").read_text())
"""From a Stop of Claude Code 2.1.358: after ScheduleWakeup, and CronCreate for once and for every day."""
INTERACTIVE, HEADLESS = ({"CLAUDE_CODE_SESSION_ATTENDED": value} for value in "10")


def start(box, *flags):
    box.commit({"notes.txt": "x\n"})
    box.start("--check", "test -e built", *flags)


def sleep(box, cron, seconds=300, words="I wait for CI.", is_own=True, env=INTERACTIVE, **fields):
    """Ends a response in which the agent scheduled this, and returns the hook's answer."""
    name = "ScheduleWakeup" if cron.get("loop") else "CronCreate"
    call = {"type": "tool_use", "name": name, "input": {"prompt": cron["prompt"] if is_own else "Another."}}
    (transcript := box.base / "transcript").write_text(
        json.dumps({"type": "assistant", "message": {"content": [call]}})
    )
    crons = [cron | {"next_fire_at": seconds and (time.time() + seconds) * 1000}]
    return box.stop(words, session_crons=crons, transcript_path=str(transcript), env=env, **fields)


def waits(answer):
    return "WAITING" in answer["systemMessage"] and not told(answer)


@pytest.mark.quick
def test_a_sleep_spends_no_iteration_and_waking_is_no_interruption(box):
    start(box)
    for turn, (cron, env) in enumerate([(WAKEUP, INTERACTIVE), (ONCE, INTERACTIVE), (WAKEUP, HEADLESS)]):
        assert waits(sleep(box, cron, env=env, prompt_id=f"p{turn}"))
        assert box.prompt(cron["prompt"], prompt_id=f"p{turn + 1}") == {}
    assert box.ending() == ("running", 0)


@pytest.mark.parametrize(
    ("flags", "cron", "options"),
    [
        pytest.param([], DAILY, {}, id="recurring", marks=pytest.mark.quick),
        pytest.param([], ONCE, {"env": HEADLESS}, id="never comes", marks=pytest.mark.quick),
        pytest.param([], ONCE, {"seconds": 2 * 3600}, id="far off"),
        pytest.param([], ONCE, {"seconds": None}, id="no time given"),
        pytest.param([], ONCE, {"is_own": False}, id="an older reminder"),
        pytest.param([], WAKEUP, {"words": DONE}, id="a marker"),
        pytest.param(["--max-time", "30m"], WAKEUP, {"seconds": 1800}, id="past the time limit"),
    ],
)
def test_any_other_schedule_delays_no_verdict(box, flags, cron, options):
    start(box, *flags)
    assert told(sleep(box, cron, **options))
    assert box.ending() == ("running", 1)


def test_a_pause_does_not_wait_for_the_wakeup(box):
    start(box)
    box.prompt()
    box.loopctl("pause").check_returncode()
    sleep(box, WAKEUP)
    assert box.ending() == ("interrupted", 1)


def test_an_agent_that_only_sleeps_is_judged_all_the_same(box):
    start(box)
    answers = [sleep(box, WAKEUP | {"id": str(number)}) for number in range(MOST_SLEEPS + 2)]
    assert list(map(waits, answers)) == [*[True] * MOST_SLEEPS, False, True]


def soon():
    moment = time.localtime(time.time() + 80)
    when = f"{moment.tm_min} {moment.tm_hour} {moment.tm_mday} {moment.tm_mon} *"
    return tool("CronCreate", cron=when, prompt="Look again.", recurring=False)


def test_the_headless_client_wakes_from_its_own_wakeup_but_not_from_a_cron(box):
    start(box)
    wakeup = tool("ScheduleWakeup", delaySeconds=60, reason="CI", prompt="See to CI. " * 200)
    script = [soon, text("Later."), wakeup, text("I sleep."), shell("touch built"), text(DONE)]
    talk = converse(box, script)
    assert ["WAITING" in notice for notice in talk.notices].count(True) == 1
    assert "See to CI." in talk.model.heard(4)
    assert box.ending() == ("complete", 2)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_the_interactive_client_wakes_from_a_cron(box):
    start(box)
    with terminal(box, [soon, text("I sleep."), shell("touch built"), text(DONE)]) as (window, model):
        window.type("Go.")
        window.expect("the agent wakes in")
        wait_for(lambda: not model.script, seconds=240)
        window.expect("COMPLETE")
    assert box.ending() == ("complete", 1)
