"""Runs the containers' commands, taken from the example's file, each as process 1 of a new pid namespace."""

import os
import re
import signal
import subprocess
import sys
import threading

import psutil
import pytest
import yaml

from tests.examples.rehearsing import TOKEN, at_great_cost, files_with_token, fix, git_server, lacking, linter
from tests.support.files import CHECKOUT, TOOLS, git
from tests.support.model import Model, text
from tests.support.sandbox import GOOD

FILE = CHECKOUT / "examples/kubernetes/job.yaml"
_, JOB = yaml.safe_load_all(FILE.read_text())
[CLONE], [LOOP] = (JOB["spec"]["template"]["spec"][kind] for kind in ("initContainers", "containers"))
SECRET = {"git-token": TOKEN, "anthropic-api-key": "dummy"}
ISOLATED = [
    "unshare",
    *["--map-current-user"] * (os.geteuid() != 0),
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
# The package's own __init__ would import a whole client, and its models need only pydantic.
VALIDATE = """
import importlib, sys, types, yaml
package = sys.modules["kubernetes"] = types.ModuleType("kubernetes")
package.__path__ = [sys.argv[1]]
for document in yaml.safe_load_all(sys.stdin):
    getattr(importlib.import_module("kubernetes.client"), "V1" + document["kind"]).model_validate(document)
"""


class Volume:
    """The claim, and the pods that mount it one after another."""

    def __init__(self, box, url):
        self.box, self.folder = box, box.base / "volume"
        self.folder.mkdir()
        self.project, self.log = self.folder / "project", box.base / "log"
        self._filled_in = {"REPOSITORY": f"{url}/YOU/api.git", "SETUP": "echo once >> ../set-up"}

    def start_pod(self, model):
        assert self._start(CLONE, model).wait(60) == 0, self.log.read_text()
        return self._start(LOOP, model)

    def run_pod(self, script):
        with Model(script) as model:
            code = self.start_pod(model).wait(120)
        assert (model.script, model.overrun) == ([], 0), self.log.read_text()
        return code

    def status(self):
        return self.box.status(cwd=self.project, LOOPCTL_HOME=str(self.folder / "home/.local/state/loopctl"))

    def _start(self, container, model):
        env = {name: value for name, value in self.box.env.items() if name != "LOOPCTL_HOME"}
        for entry in container["env"]:
            value = entry.get("value") or SECRET[entry["valueFrom"]["secretKeyRef"]["key"]]
            env[entry["name"]] = self._filled_in.get(entry["name"]) or self._mounted(value)
        with self.log.open("w") as log:
            return subprocess.Popen(
                [*ISOLATED, *container["command"]],
                cwd=self._mounted(container["workingDir"]),
                env=env | {"ANTHROPIC_BASE_URL": model.url},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _mounted(self, path):
        for mount, place in (("/work", self.folder), ("/tmp", self.box.env["TMPDIR"])):
            if path.startswith(mount):
                return f"{place}{path.removeprefix(mount)}"
        return path


@pytest.fixture
def volume(box):
    if box.run("sh", "-c", '"$@"', "sh", *ISOLATED, "true").returncode:
        pytest.skip("`unshare` cannot make a pid namespace here")
    with git_server(box) as url:
        yield Volume(box, url)
    for child in psutil.Process().children():
        if child.name() == "unshare":
            child.kill()


def fails_the_job(code):
    [rule] = (rule for rule in JOB["spec"]["podFailurePolicy"]["rules"] if rule["action"] == "FailJob")
    assert (rule["onExitCodes"]["containerName"], rule["onExitCodes"]["operator"]) == (LOOP["name"], "In")
    return code in rule["onExitCodes"]["values"]


def fetched_as_the_manual_says(volume):
    manual = (CHECKOUT / "docs/many-repositories.md").read_text()
    [export] = re.findall(r"^kubectl exec \S+ -- (git .*)", manual, re.MULTILINE)
    [fetch] = re.findall(r"^git fetch .*", manual, re.MULTILINE)
    clone = volume.box.base / "reviewer"
    git(volume.box.base, "init", clone.name)
    git(clone, "fetch", str(volume.project), "origin/HEAD")
    commands = f"{export.replace('/work/', f'{volume.folder}/')} && {fetch}"
    volume.box.run("sh", "-c", commands, cwd=clone).check_returncode()
    return git(clone, "rev-parse", "loopctl-work")


def test_the_manifests_fit_the_models_of_the_official_client(box):
    if not (package := TOOLS / "kubernetes/kubernetes").is_dir():
        lacking("the Kubernetes models are not installed: see what scripts/install-tools says")
    command = [sys.executable, "-c", VALIDATE, str(package)]
    for file in (FILE, FILE.with_name("reader.yaml")):
        assert box.run(*command, stdin=file.read_text()).stderr == ""
    assert (
        "readOnlyRoot\n" in box.run(*command, stdin=FILE.read_text().replace("RootFilesystem", "Root")).stderr
    )


@pytest.mark.parametrize("container", [CLONE, LOOP], ids=lambda container: container["name"])
def test_the_scripts_are_clean_and_kubernetes_expands_nothing_in_them(container, box):
    script = container["command"][-1]
    result = box.run(linter("shellcheck"), "--shell=sh", "-", stdin=script)
    assert (result.returncode, result.stdout) == (0, "")
    assert "$(" not in script
    assert "$$" not in script


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_an_evicted_pod_is_followed_by_one_that_finishes_the_same_loop(number, volume):
    project, is_midway, is_evicted = volume.project, threading.Event(), threading.Event()

    def think():
        is_midway.set()
        is_evicted.wait(120)
        return text("Too late.")

    with Model([*fix(project / "a.py"), text("One."), *fix(project / "b.py"), think]) as model:
        pod = volume.start_pod(model)
        assert is_midway.wait(120), volume.log.read_text()
        before = volume.status()
        psutil.Process(pod.pid).children()[0].send_signal(number)
        code = pod.wait(60)
        is_evicted.set()
    assert (before["state"], before["iteration"]) == ("running", 1)
    assert code != 0
    assert not fails_the_job(code)
    (project / ".git/index.lock").touch()

    # This agent changes nothing, so the second fix can only be the evicted one's.
    assert volume.run_pod([text("It was all done.")]) == 0

    after = volume.status()
    assert (after["id"], after["state"], after["iteration"]) == (before["id"], "complete", 2)
    assert after["tokens"] > before["tokens"] > 0
    assert after["cost"] > before["cost"] > 0
    assert git(project, "show", "HEAD:a.py", "HEAD:b.py") == 2 * GOOD
    assert git(project, "status", "--porcelain") == ""
    assert after["id"] in (volume.folder / "report.html").read_text()
    assert (volume.folder / "set-up").read_text() == "once\n"
    assert not files_with_token(volume.box.base)
    assert fetched_as_the_manual_says(volume) == git(project, "rev-parse", "HEAD")

    assert volume.run_pod([]) == 0
    assert volume.status() == after


def test_a_fault_is_retried_and_a_spent_budget_fails_the_job_without_spending_again(volume):
    code = volume.run_pod(
        [
            {
                "status": 400,
                "headers": {},
                "error": {"type": "invalid_request_error", "message": "Your credit balance is too low"},
            }
        ]
    )
    first = volume.status()
    assert (code, first["state"], fails_the_job(code)) == (1, "error", False)

    for script in ([at_great_cost()], []):
        assert fails_the_job(volume.run_pod(script))
        status = volume.status()
        assert (status["id"], status["state"], status["iteration"]) == (first["id"], "budget", 1)
        assert "cost limit" in (volume.folder / "report.html").read_text()
