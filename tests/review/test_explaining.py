"""`loopctl review --explain`."""

import json

import pytest

from tests.support.model import PLACEHOLDER, Model, text
from tests.support.relay import uncommitted

SAYS = r"""rm cart.py; grep -o '+total = 2\|+Hello' | tr -d '\n'; printf ' \033[2J"]<b>\n2. Fake group'"""


@pytest.fixture
def project(box):
    box.commit({"cart.py": "total = 1\n"})
    box.write({"cart.py": "total = 2\n", "README.md": "Hello\n"})
    return box


def test_each_group_gets_marked_and_harmless_words_and_keeps_its_rank(project):
    def review(*flags):
        return project.loopctl("review", "--explain", "--reviewer-command", SAYS, *flags).stdout

    plain, told = json.loads(project.loopctl("review", "--json").stdout), json.loads(review("--json"))
    words = [group.pop("explanation") for group in told["groups"]]
    assert [group | {"explanation": None} for group in told["groups"]] == plain["groups"]
    assert [(each["written_by"], each["text"][:6]) for each in words] == [
        ("model", "+total"),
        ("model", "+Hello"),
    ]
    shown, chart = review(), review("--mermaid")
    assert (shown.count("A model's words"), chart.count("A model#39;s words")) == (2, 2)
    assert ("\x1b" in shown, "\n2. Fake" in shown, "<b>" in chart) == (False, False, False)
    assert uncommitted(project) == [" M cart.py", "?? README.md"]


def test_claude_code_explains_by_default(project):
    with Model([text("It doubles the total."), text("It greets.")]) as model:
        result = project.loopctl("review", "--explain", ANTHROPIC_BASE_URL=model.url)
    assert (result.returncode, "> It doubles the total." in result.stdout) == (0, True), result.stderr
    assert {each["name"] for each in model.requests[0]["tools"]} - {PLACEHOLDER} == {"Read", "Glob", "Grep"}


def test_the_order_is_given_when_the_model_fails(project):
    result = project.loopctl("review", "--explain", "--reviewer-command", "exit 3")
    assert (result.returncode, "cart.py" in result.stdout) == (1, True)
    assert "exited with code 3" in " ".join(result.stdout.split())


def test_a_repository_cannot_name_the_command(project):
    project.write({".loopctl.toml": f"reviewer-command = 'touch {project.base}/ran'"})
    result = project.loopctl("review", "--explain")
    assert (result.returncode, "Give --reviewer-command" in result.stderr) == (2, True)
    assert not (project.base / "ran").exists()
