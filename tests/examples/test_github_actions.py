"""Runs the steps of the example workflow, taken from its file. Only the actions are stood in for."""

import json
import os
import re
import shutil
import sysconfig
from pathlib import Path

import pytest
import yaml

from loopctl import __version__
from tests.examples.rehearsing import TOKEN, at_great_cost, files_with_token, fix, git_server, linter
from tests.support.files import CHECKOUT, files_named, git
from tests.support.model import Model, text, tool
from tests.support.sandbox import GOOD

FILE = CHECKOUT / "examples/github-actions/loops.yml"
WORKFLOW = yaml.safe_load(FILE.read_text())
HOSTILE_TASK = '--Fix "it"; $(touch injected) `touch injected`'


class Job:
    def __init__(self, box, name, **matrix):
        self.box, self.steps = box, WORKFLOW["jobs"][name]["steps"]
        self.workspace, self.temp = box.base / name / "workspace", box.base / name / "temp"
        for folder in (self.workspace, self.temp):
            folder.mkdir(parents=True)
        row = WORKFLOW["jobs"][name]["strategy"]["matrix"]["include"][0] | matrix
        self.context = {
            **{f"matrix.{key}": value for key, value in row.items()},
            "secrets.REPOSITORIES_TOKEN": TOKEN,
            "secrets.ANTHROPIC_API_KEY": "dummy",
            "runner.temp": self.temp,
        }
        files = {name: str(self.temp / name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_PATH")}
        self.env = WORKFLOW["env"] | files | {"RUNNER_TEMP": str(self.temp)}

    def run(self, **env):
        """The exit code of each step that failed."""
        failed = {}
        for step in self.steps:
            if failed and step.get("if") != "${{ !cancelled() }}":
                continue
            if "uses" in step:
                self._act(step["uses"], {key: self._expanded(value) for key, value in step["with"].items()})
            elif not step["name"].startswith("Install") and (code := self.step(step, **env).returncode):
                failed[step["name"]] = code
        return failed

    def step(self, step, **env):
        own = {name: self._expanded(value) for name, value in step.get("env", {}).items()}
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        folder = self.workspace / step.get("working-directory", ".")
        result = self.box.run(*shell, cwd=folder, **self.env | own | env)
        print(result.stdout, result.stderr)
        return result

    def _expanded(self, value):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: str(self.context[match[1]]), str(value))

    def _act(self, action, inputs):
        artifact = self.box.base / "artifacts" / inputs.get("name", "")
        if action.startswith("actions/download-artifact@"):
            shutil.copytree(artifact, self.workspace, dirs_exist_ok=True)
        elif action.startswith("actions/upload-artifact@"):
            artifact.mkdir(parents=True)
            path = self.workspace / inputs["path"]
            for file in path.iterdir() if path.is_dir() else [path]:
                shutil.copy(file, artifact)

    @property
    def summary(self):
        return Path(self.env["GITHUB_STEP_SUMMARY"]).read_text()


@pytest.fixture
def fetched(box):
    with git_server(box) as url:
        assert not Job(box, "fetch").run(GITHUB_SERVER_URL=url)
    return box


def test_actionlint_and_shellcheck_find_nothing(box):
    result = box.run(linter("actionlint"), f"-shellcheck={linter('shellcheck')}", "-pyflakes=", str(FILE))
    assert (result.returncode, result.stdout) == (0, "")


def test_no_script_has_text_pasted_in_and_the_agents_job_has_no_token():
    assert not [
        step for job in WORKFLOW["jobs"].values() for step in job["steps"] if "${{" in step.get("run", "")
    ]
    assert [WORKFLOW["permissions"], *(job.get("permissions", {}) for job in WORKFLOW["jobs"].values())] == [
        {}
    ] * 3
    for_the_loop = json.dumps([WORKFLOW["env"], WORKFLOW["jobs"]["loop"]])
    assert re.findall(r"secrets\.\w+|github\.token", for_the_loop) == ["secrets.ANTHROPIC_API_KEY"]


def test_a_complete_loop_is_green_and_its_commits_can_be_fetched(fetched):
    job = Job(fetched, "loop", setup="touch ../set-up", task=HOSTILE_TASK)
    project = job.workspace / "project"
    with Model([*fix(project / "a.py"), *fix(project / "b.py"), text("Fixed.")]) as model:
        assert not job.run(ANTHROPIC_BASE_URL=model.url)

    results = fetched.base / "artifacts/results-api"
    assert "complete" in job.summary.lower()
    assert "<html" in (results / "report.html").read_text()
    assert json.loads((results / "report.json").read_text())["version"] == 1
    git(fetched.root, "fetch", str(results / "commits.bundle"), "HEAD:loopctl-work")
    assert git(fetched.root, "show", "loopctl-work:b.py") == GOOD
    assert HOSTILE_TASK in model.heard()
    assert (job.workspace / "set-up").exists()
    assert not [*files_named(fetched.base, "injected"), *files_with_token(fetched.base)]


def test_a_loop_that_spends_its_budget_is_red_and_still_reported(fetched):
    job = Job(fetched, "loop", setup="true")
    with Model([at_great_cost()]) as model:
        assert job.run(ANTHROPIC_BASE_URL=model.url) == {"Run the loop": 4}
    assert "cost limit" in job.summary
    assert sorted(os.listdir(fetched.base / "artifacts/results-api")) == ["report.html", "report.json"]


def test_no_artifact_has_a_credential_file(fetched):
    job = Job(fetched, "loop", setup="true")
    project = job.workspace / "project"
    secret = tool("Write", file_path=str(project / "prod.env"), content="LOGIN=for-my-eyes\n")
    with Model([secret, *fix(project / "a.py"), *fix(project / "b.py"), text("Fixed.")]) as model:
        assert not job.run(ANTHROPIC_BASE_URL=model.url)
    results = list((fetched.base / "artifacts/results-api").iterdir())
    assert (project / "prod.env").exists()
    assert [file.name for file in results if b"for-my-eyes" in file.read_bytes()] == []


def test_work_that_a_git_hook_refuses_is_red_and_kept(fetched):
    job = Job(fetched, "loop", setup="ln -s /usr/bin/false .git/hooks/pre-commit")
    project = job.workspace / "project"
    with Model([*fix(project / "a.py"), *fix(project / "b.py"), text("Fixed.")]) as model:
        assert job.run(ANTHROPIC_BASE_URL=model.url) == {"Run the loop": 1}
    assert "NOT committed" in job.summary
    git(fetched.root, "apply", str(fetched.base / "artifacts/results-api/uncommitted.patch"))
    assert (fetched.root / "b.py").read_text() == GOOD


def test_a_job_whose_loop_never_started_says_so(fetched):
    job = Job(fetched, "loop", setup="false; true")
    assert job.run() == {"Set up the project": 1, "Write the report": 1}
    assert "There is no report" in job.summary


def test_the_install_step_puts_the_command_alone_on_the_path(box):
    """With this environment's packages. tests/e2e/test_install.py installs them afresh."""
    job = Job(box, "loop")
    [step] = (step for step in job.steps if step.get("name") == "Install loopctl")
    for_pip = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(for_pip)}
    for config in (Path.home() / ".pip/pip.conf", Path.home() / ".config/pip/pip.conf"):
        if config.exists():
            env.setdefault("PIP_CONFIG_FILE", str(config))
    (packages := box.base / "packages").mkdir()
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "loopctl" not in package.name and not package.name.startswith("pip"):
            (packages / package.name).symlink_to(package)
    assert job.step(step, **env, LOOPCTL_SOURCE=str(CHECKOUT), PYTHONPATH=str(packages)).returncode == 0

    folder = Path(Path(job.env["GITHUB_PATH"]).read_text().strip())
    assert os.listdir(folder) == ["loopctl"]
    said = box.run(str(folder / "loopctl"), "--version", PYTHONPATH=str(packages)).stdout
    assert said == f"loopctl {__version__}\n"
