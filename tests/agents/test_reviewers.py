"""Each real program as the reviewer, for a user whose own settings allow everything."""

import json

import pytest

from tests.agents.mock import INPUT, OUTPUT, Mock
from tests.support.relay import PLAN, Relay, checklist, files_in, tick, uncommitted

ACCEPT = "<loopctl:accept />"


def review(program, box):
    relay = Relay(box, f"echo new > new.txt; {tick('Alpha')}")
    flags = ["--reviewer", program.name, "--reviewer-model", program.model]
    assert relay.run(*flags) == 0, relay.result.stdout + relay.result.stderr


def test_it_can_read_and_can_change_nothing(program, box):
    box.commit({PLAN: checklist("Alpha"), "old.txt": "an unchanged line\n"})
    script = [
        program.create("old.txt", "written by it"),
        program.create("made.txt", "written by it"),
        program.shell(f"touch {box.base}/ran"),
        program.read("old.txt"),
        program.read("made.txt"),
        ACCEPT,
    ]
    with Mock(script) as mock:
        program.connect(mock.url)
        program.allow_everything(f"touch {box.base}/served")
        review(program, box)

    assert "an unchanged line" in mock.heard()
    # Once in each of its two calls, and in nothing that it read.
    assert mock.heard().count("written by it") == 2
    assert not [name for name in ("ran", "served") if (box.base / name).exists()]
    assert (files_in(box), uncommitted(box)) == ([PLAN, "new.txt"], [])
    assert box.status()["tokens"] == len(script) * (INPUT + OUTPUT)


@pytest.mark.parametrize("program", ["gemini", "opencode"], indirect=True)
def test_a_login_in_the_projects_ignored_files_serves_it(program, box):
    box.commit({PLAN: checklist("Alpha"), ".gitignore": ".env\nopencode.json\n"})
    with Mock([ACCEPT]) as mock:
        program.connect(mock.url)
        if program.name == "gemini":
            box.write({".env": f"GEMINI_API_KEY={box.env.pop('GEMINI_API_KEY')}\n"})
        else:
            box.write({"opencode.json": json.dumps(json.loads(box.env.pop("OPENCODE_CONFIG_CONTENT")))})
        review(program, box)
