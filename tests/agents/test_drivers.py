"""The drivers alone, on the real programs."""

import shlex

import pytest

from loopctl.runner.drivers.driver import Failed, Refused, Spent
from tests.agents.mock import INPUT, OUTPUT, Mock, Refusal
from tests.runner.drivers.playing import run_real
from tests.support.files import write


def converse(program, script, **fields):
    with Mock(script) as mock:
        program.connect(mock.url)
        return run_real(program.name, program.box, model=program.model, **fields)


def test_it_works_outside_git_and_counts_tokens(program, box):
    script = [program.create("a.txt", "new"), "The end."]
    played = converse(program, script, allowed_tools=["WebSearch"])
    assert (box.root / "a.txt").read_text() == "new\n"
    assert (played.messages, played.of(Failed)) == (["The end."], [])
    assert played.of(Spent)[-1].tokens == 2 * (INPUT + OUTPUT)


def test_a_wrong_key_is_an_account_failure(program):
    assert [failure.kind for failure in converse(program, [401]).of(Failed)] == ["account"]


@pytest.mark.parametrize("program", ["codex"], indirect=True)
@pytest.mark.parametrize(
    ("error", "reached", "kind"),
    [
        ("usage_limit_reached", "workspace_owner_credits_depleted", "account"),
        ("usage_limit_reached", "workspace_member_credits_depleted", "account"),
        ("usage_limit_reached", "workspace_owner_usage_limit_reached", "account"),
        ("usage_limit_reached", "workspace_member_usage_limit_reached", "account"),
        ("usage_not_included", "", "account"),
        ("project_spend_limit_exceeded", "", "account"),
        ("organization_spend_limit_exceeded", "", "account"),
        ("usage_limit_reached", "rate_limit_reached", "limit"),
    ],
)
def test_a_bill_to_pay_is_told_from_a_limit_that_passes(program, error, reached, kind):
    body = {"type": error, "code": error, "plan_type": "plus"}
    refusal = Refusal(429, body, {"x-codex-rate-limit-reached-type": reached})
    assert [failure.kind for failure in converse(program, [refusal]).of(Failed)] == [kind]


@pytest.mark.parametrize("program", ["gemini", "opencode"], indirect=True)
def test_the_users_rules_stand_and_the_remedies_work(program, box):
    box.commit({"sub/a.py": ""})
    program.prefer(allowed="uname", denied="git log -p")
    check = 'cd sub && A=1 python -c "print(1, (2))"'
    allowed = [f"{check} more 2>&1", "uname -a", "git log -1"]
    lacking = ["git commit --allow-empty -m 'a b'", "git log $(touch made)"]

    played = converse(program, map(program.shell, [*allowed, *lacking, "git log -p"]), checks=[check])

    *remediable, denied = played.of(Refused)
    assert [refused.subject for refused in remediable] == lacking
    assert (denied.subject, denied.remedy) == ("git log -p", "")
    assert not (box.root / "made").exists()
    values = [value for refused in remediable for value in shlex.split(refused.remedy)[1::2]]
    assert converse(program, map(program.shell, lacking), allowed_tools=values).of(Refused) == []
    assert (box.root / "made").exists()


@pytest.mark.parametrize("program", ["gemini"], indirect=True)
def test_plan_mode_does_not_lift_the_allow_list(program, box):
    rule = '[[rule]]\ntoolName = ["enter_plan_mode", "exit_plan_mode"]\ndecision = "allow"\npriority = 998\n'
    write(box.home, {".gemini/policies/mine.toml": rule})
    script = [
        ("enter_plan_mode", {"reason": "To think."}),
        program.create("plan.md", "Touch a file."),
        ("exit_plan_mode", {"plan_filename": "plan.md"}),
        program.shell("touch made"),
    ]
    played = converse(program, script)
    assert not (box.root / "made").exists()
    assert [refused.remedy for refused in played.of(Refused)] == ["--allow-tool 'Bash(touch:*)'"]
