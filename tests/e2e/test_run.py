"""`loopctl run` over the real client."""

import json
import signal
import subprocess

from tests.support.client import rewrite
from tests.support.model import Model, refusal, shell, text, tool
from tests.support.relay import PLAN, checklist, files_in, subjects, uncommitted
from tests.support.sandbox import BAD, DONE, GOOD, TYPED, wait_for

TASKS = ("Add one", "Add two", "Add three", "Add four", "Add five")


def create(box, name, content=GOOD):
    return tool("Write", file_path=str(box.root / name), content=content)


def tick(box, title):
    path = str(box.root / PLAN)
    edit = tool("Edit", file_path=path, old_string=f"[ ] {title}", new_string=f"[x] {title}")
    return [tool("Read", file_path=path), edit]


def run(box, model, *arguments):
    result = box.loopctl(*arguments, ANTHROPIC_BASE_URL=model.url)
    assert (model.script, model.overrun) == ([], 0), result.stdout + result.stderr
    return result


def test_a_night_from_spec_to_five_commits(box):
    box.commit({"specs/numbers.md": "Five modules, each with a count.\n", **TYPED})
    with Model(
        [create(box, PLAN, checklist(*TASKS)), text("Planned."), shell("git log"), text("It holds.")]
    ) as model:
        assert run(box, model, "run", "plan").returncode == 0

    script = [
        *[create(box, "one.py", BAD), *tick(box, "Add one"), text(f"All done.\n{DONE}")],
        *[*rewrite(box, "one.py", GOOD), *tick(box, "Add one"), text("Mended.")],
        *[create(box, "two.py", "half = 1\n"), text('<loopctl:blocked reason="Is two even?" />')],
        refusal(429, "rate_limit_error", retry_after="3600"),
        *[create(box, "three.py"), *tick(box, "Add three"), shell("npm install left-pad"), text("Three.")],
        *[create(box, "four.py"), shell("sleep 600")],
        *[*tick(box, "Add four"), text("Four.")],
        *[create(box, "five.py"), shell("sleep 601")],
    ]
    flags = ["--idle-timeout", "20s", "--edit-timeout", "15s", "--allow-tool", "Bash(sleep:*)"]
    with Model(script) as model, (box.base / "screen").open("w") as screen:
        env = box.env | {"ANTHROPIC_BASE_URL": model.url}
        runner = subprocess.Popen(["loopctl", "run", *flags], cwd=box.root, env=env, stdout=screen)
        wait_for(lambda: not model.script or runner.poll() is not None, 300)
        runner.send_signal(signal.SIGINT)
        assert runner.wait(30) == 130, (box.base / "screen").read_text()
    wait_for(lambda: not box.processes(), 10)

    shown = (box.base / "screen").read_text()
    for words in ("Refused, and open again: Add one", "Waiting 5s", "To allow it: --allow-tool", " tokens"):
        assert words in shown
    assert "New (1):\n  one.py:1:14 reportAssignmentType" in model.heard(1)
    assert box.ending() == ("interrupted", 6)
    assert not (box.root / "two.py").exists()
    # Each agent's first request holds no turn of an earlier one's.
    openings = [r for r in model.requests if all(m["role"] != "assistant" for m in r["messages"])]
    assert len(openings) == 8
    assert all(json.dumps(request).count("# Handover from loopctl") == 1 for request in model.requests)

    box.loopctl("tasks", "answer", "Add two", "Yes, it is even.").check_returncode()
    script = [
        *tick(box, "Add five"),
        text("Five."),
        create(box, "two.py"),
        *tick(box, "Add two"),
        text("Two."),
    ]
    with Model(script) as model:
        assert run(box, model, "resume").returncode == 0
    assert "The last agent did not finish" in model.heard(0)
    assert "Yes, it is even." in model.heard(3)
    assert subjects(box) == [f"Write {PLAN}", "Add one", "Add three", "Add four", "Add five", "Add two"]
    assert (files_in(box), uncommitted(box), box.ending()) == ([PLAN, "two.py"], [], ("complete", 8))


def test_a_login_error_halts_at_once(box):
    box.commit({"a.py": BAD})
    with Model([refusal(401, "authentication_error")] * 20) as model:
        result = box.loopctl("run", "--zero-errors", ANTHROPIC_BASE_URL=model.url)
    assert (result.returncode, box.ending()) == (1, ("error", 0))
    assert "login or billing" in result.stdout
    assert len(model.requests) < 4


def test_caps_hold_across_restarts_and_the_guard_holds_in_a_run(box):
    box.commit({"a.py": BAD})
    forced = shell("git push --force")
    with Model([forced, text("Hm.", tokens=5000)]) as model:
        assert run(box, model, "run", "--zero-errors", "--max-tokens", "5k").returncode == 4
    assert "A force-push overwrites history" in model.heard(1)
    assert "Give a higher --max-tokens" in box.loopctl("resume").stderr

    cap = f"{box.status()['cost'] * 1.5:f}"
    with Model([text("Hm.", tokens=5000)]) as model:
        assert run(box, model, "resume", "--max-tokens", "0", "--max-cost", cap).returncode == 4
    status = box.status()
    assert ("cost limit" in status["reason"], status["tokens"] > 10_000) == (True, True)
