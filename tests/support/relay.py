"""`loopctl run` over an agent that is a list of shell scripts."""

import json
import subprocess

from tests.support.files import write
from tests.support.sandbox import wait_for

PLAN = "IMPLEMENTATION_PLAN.md"


def checklist(*titles):
    return "# Plan\n\n" + "".join(f"- [ ] {title}\n" for title in titles)


def tick(title, plan=PLAN):
    return f"sed 's/\\[ \\] {title}/[x] {title}/' {plan} > $TMPDIR/plan && cat $TMPDIR/plan > {plan}"


def do(title):
    """A tick with some work behind it, since one with none is sent back."""
    return f"echo '{title}' >> work.txt; {tick(title)}"


def blocked(reason):
    return f"echo '<loopctl:blocked reason=\"{reason}\" />'"


class Relay:
    def __init__(self, box, *steps):
        self.box, self.folder = box, box.base / "agent"
        script = (
            f"n=$(ls {self.folder} | grep -c prompt); cat > {self.folder}/prompt$n; . {self.folder}/step$n"
        )
        write(self.folder, {"run": script, **{f"step{at}": step for at, step in enumerate(steps)}})
        self.flags = ["--agent-command", f"sh {self.folder}/run"]

    def run(self, *flags, **options):
        self.result = self.box.loopctl("run", *flags, *self.flags, **options)
        assert "Traceback" not in self.result.stderr
        return self.result.returncode

    def spawn(self, *flags):
        command = ["loopctl", "run", *flags, *self.flags]
        with (self.box.base / "output").open("w") as output:
            return subprocess.Popen(
                command, cwd=self.box.root, env=self.box.env, stdout=output, stderr=output
            )

    def wait_for_agent(self, number):
        wait_for(lambda: self.agents > number and self.prompt(number))

    def prompt(self, number):
        return (self.folder / f"prompt{number}").read_text()

    @property
    def agents(self):
        return len(list(self.folder.glob("prompt*")))

    @property
    def events(self):
        return [json.loads(line) for line in self.result.stdout.splitlines()]


def subjects(box, *arguments):
    """Of the commits after the first, oldest first."""
    return box.run("git", "log", "--reverse", "--format=%s", *arguments).stdout.splitlines()[1:]


def files_in(box, commit="HEAD"):
    return sorted(box.run("git", "show", "--name-only", "--format=", commit).stdout.split())


def uncommitted(box):
    return box.run("git", "status", "--porcelain").stdout.splitlines()
