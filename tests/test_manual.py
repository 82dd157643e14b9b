"""The docs agree with the product."""

import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import click
import pytest
from jsonschema import Draft202012Validator

from loopctl.cli.commands import loopctl
from loopctl.errors import UsageError
from loopctl.model.terms import SHORTCUT_KINDS
from loopctl.settings.loading import load_settings
from scripts.reference.__main__ import main
from tests.support.contracts import published, validator
from tests.support.files import CHECKOUT

PLACES = ("*.md", "docs/*.md", "skills/*/*.md", "benchmarks/*.md", "loopctl/*/*.md")
PAGES = sorted(page for place in PLACES for page in CHECKOUT.glob(place))
SETTINGS = [
    block
    for page in PAGES
    for block in re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text())
    if "[tool." not in block
]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere_and_commands_and_flags_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        file = page.parent / target if target else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), (target, anchor)
    shell = "\n".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text))
    for line in [
        *re.findall(r"`loopctl ([^`\n]+)`", text),
        *re.findall(r"(?m)^(?:bin/)?loopctl (.+)", shell),
    ]:
        words, command = shlex.split(re.split(r" [|&>] ?", line.rstrip("\\"))[0], comments=True), loopctl
        while isinstance(command, click.Group) and words and words[0] in command.commands:
            command = command.commands[words.pop(0)]
        if command.name == "tasks":
            command = command.commands["list"]
        assert command is not loopctl or words[0] in ("--version", "--help", "hook"), line
        flags = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags, line


def test_the_readme_leads_to_every_page():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_help_of_allow_names_every_kind_of_shortcut():
    (flag,) = (parameter for parameter in loopctl.commands["run"].params if parameter.name == "allow")
    for text in (flag.help, loopctl.commands["allow"].help):
        assert set(SHORTCUT_KINDS) <= set(re.findall(r"\w+", text))


def test_the_manual_names_the_fields_that_tasks_prints(box):
    box.commit({"IMPLEMENTATION_PLAN.md": "- [ ] Add a\n"})
    document = json.loads(box.loopctl("tasks", "--json").stdout)
    entry = re.search(r"(?ms)^- \*\*`tasks`:\*\*(.*?)`status`", (CHECKOUT / "docs/commands.md").read_text())
    assert {"version", "status", *re.findall(r"`(\w+)`", entry[1])} == {*document, *document["tasks"][0]}


def test_the_walkthrough_prints_what_it_shows(box):
    page = (CHECKOUT / "docs/walkthrough.md").read_text()
    home = Path(box.env["HOME"])
    (home / "loopctl").symlink_to(CHECKOUT)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")

    ran = box.run("sh", "-c", "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", page)), cwd=home)

    printed = iter(ran.stdout.splitlines())
    shown = "".join(re.findall(r"(?ms)^```text\n(.*?)^```", page)).splitlines()
    assert next((line for line in shown if line not in printed), None) is None, ran.stdout + ran.stderr
    assert "Holds: no open task" in ran.stdout


def test_a_stale_reference_fails_the_check_and_is_written_again(tmp_path):
    docs = shutil.copytree(CHECKOUT / "docs", tmp_path / "docs")
    main(docs, ["--check"])
    (docs / "reference.md").write_text("old")
    (docs / "schemas/status.json").unlink()
    with pytest.raises(SystemExit, match=r"schemas/status\.json, reference\.md"):
        main(docs, ["--check"])
    main(docs, [])
    assert "loopctl checkpoint revert" in (docs / "reference.md").read_text()
    main(docs, ["--check"])


@pytest.mark.parametrize("name", ["events", "settings", "status"])
def test_each_schema_is_one(name):
    Draft202012Validator.check_schema(published(name))
    assert not validator(name).is_valid({"version": 2})


@pytest.mark.parametrize(
    "text", [*SETTINGS, 'max-cost = "$7"\nmax-tokens = "2m"\ncheck = "true"\nmax-time = 0']
)
def test_the_manuals_settings_satisfy_the_schema_and_the_loader(root, text):
    validator("settings").validate(tomllib.loads(text))
    (root / ".loopctl.toml").write_text(text)
    load_settings(root, root, {})


@pytest.mark.parametrize(
    "text",
    [
        "max-iteration = 3",
        "max-iterations = -1",
        "max-time = 30",
        'allow = ["anything"]',
        "[session]\nresume = true",
        "[compaction]\nthreshold = 2",
        '[servers.zig]\ncommand = "zls"',
    ],
)
def test_the_schema_refuses_what_the_loader_does(root, text):
    assert not validator("settings").is_valid(tomllib.loads(text))
    (root / ".loopctl.toml").write_text(text)
    with pytest.raises(UsageError):
        load_settings(root, root, {})


def test_the_settings_that_init_writes_satisfy_the_schema(box):
    box.commit({"test_a.py": "def test_a():\n    assert 1\n"})
    box.loopctl("init").check_returncode()
    validator("settings").validate(tomllib.loads((box.root / ".loopctl.toml").read_text()))
