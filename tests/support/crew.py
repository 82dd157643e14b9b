"""`loopctl run --jobs` over an agent that is one shell script for each task."""

import subprocess

from tests.support.files import write
from tests.support.relay import PLAN

_RUN = """\
here={folder}
await() {{ until [ -e "$here/$1" ]; do sleep 0.05; done; }}
tell() {{ : > "$here/$1"; }}
tick() {{
    sed "s/\\[ \\] ${{1:-$task}}\\$/[x] ${{1:-$task}}/" {plan} > $here/plan$$ && cat $here/plan$$ > {plan}
}}
task=${{LOOPCTL_TASK:-none}}
turn=$(($(ls $here | grep -c "^$task.prompt") + 1))
cat > $here/$task.part$turn; mv $here/$task.part$turn $here/$task.prompt$turn
tell $task
if [ -e $here/$task.sh ]; then . $here/$task.sh; else echo $task > $task.txt; tick; fi
"""


class Crew:
    """A task's script has `$turn`, `tick`, `tell NAME` and `await NAME`. Each agent tells its task's name.

    A task without a script writes TASK.txt, and ticks itself.
    """

    def __init__(self, box, **scripts):
        self.box, self.folder = box, box.base / "crew"
        files = {f"{task}.sh": script for task, script in scripts.items()}
        write(self.folder, {"run": _RUN.format(folder=self.folder, plan=PLAN), **files})
        self.flags = ["--agent-command", f"sh {self.folder}/run"]

    def run(self, *flags, jobs=2, **options):
        self.result = self.box.loopctl("run", "--jobs", str(jobs), *flags, *self.flags, **options)
        assert "Traceback" not in self.result.stdout + self.result.stderr
        return self.result.returncode

    def spawn(self, *flags, jobs=2):
        command = ["loopctl", "run", "--jobs", str(jobs), *flags, *self.flags]
        with (self.box.base / "output").open("w") as output:
            return subprocess.Popen(
                command, cwd=self.box.root, env=self.box.env, stdout=output, stderr=output
            )

    def tell(self, name):
        (self.folder / name).touch()

    def has_told(self, name):
        return (self.folder / name).exists()

    def prompt(self, task, turn=1):
        return (self.folder / f"{task}.prompt{turn}").read_text()

    def turns(self, task="*"):
        return len(list(self.folder.glob(f"{task}.prompt*")))


def after_landing(box, task):
    """A line for a script, which waits until that task's commit is on the user's branch."""
    return f"until git -C '{box.root}' log --format=%s | grep -qx {task}; do sleep 0.05; done"


def worktrees(box):
    return len(box.run("git", "worktree", "list").stdout.splitlines()) - 1
