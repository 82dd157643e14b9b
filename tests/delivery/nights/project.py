"""The repository in which a night is played, and its bare remote.

Every file is a page of slots. An edit puts a line that occurs nowhere else into a slot of its own, so no two
edits conflict, and a search for the line tells what became of the edit.
"""

import subprocess
from dataclasses import dataclass

from tests.support.files import write
from tests.support.relay import PLAN, checklist

SHARED, IGNORED, OLD_BRANCH = "shared.txt", "local.ini", "release"
SLOTS = 20
# Keeps neighbouring edits out of each other's context in a patch.
_LINES_BETWEEN_SLOTS = 7
_OTHER_PAGES = ("draft", "staged", "diary", "stashed", "skipped", "assumed", "theirs")


def page(path):
    filler = [f"line {number} of {path}\n" for number in range(_LINES_BETWEEN_SLOTS)]
    return "".join(f"slot {slot}\n" + "".join(filler) for slot in range(SLOTS))


def with_line(text, slot, line):
    assert f"slot {slot}\n" in text, f"slot {slot} is gone from a file"
    return text.replace(f"slot {slot}\n", f"slot {slot}\n{line}\n")


def first_files_of(task):
    paths = [f"work/{task.name}/{name}.txt" for name in ("kept", "unwanted", "misnamed")]
    return {path: page(path) for path in paths}


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str
    brings: str
    """Its message, and the lines that it adds."""


class Repository:
    def __init__(self, box, folder):
        self.box, self.folder = box, folder

    def attempt(self, *arguments):
        """Runs git as a person, at whom the night's hooks do not stop."""
        return self.box.run("git", *arguments, cwd=self.folder, NIGHT_UNWATCHED="1")

    def git(self, *arguments):
        result = self.attempt(*arguments)
        if result.returncode:
            raise subprocess.SubprocessError(f"git {' '.join(arguments)}: {result.stdout}{result.stderr}")
        return result.stdout.removesuffix("\n")

    def read(self, path):
        """Empty if there is no such file."""
        return file.read_text() if (file := self.folder / path).exists() else ""

    def stored(self, revision, path):
        """Reads from the index if the revision is empty."""
        return self.attempt("show", f"{revision}:{path}").stdout

    def branch(self):
        return self.git("branch", "--show-current")

    def tip(self, revision):
        return self.attempt("rev-parse", "--quiet", "--verify", revision).stdout.strip()

    def reaches(self, revision, sha):
        return self.attempt("merge-base", "--is-ancestor", sha, revision).returncode == 0

    def commits(self, revisions="--branches"):
        log = self.git("log", revisions, "--cc", "--no-renames", "--unified=0", "--format=%x00%H %B%x01")
        found = []
        for entry in log.split("\0")[1:]:
            head, _, patch = entry.partition("\1")
            sha, _, message = head.partition(" ")
            added = [line for line in patch.splitlines() if line.startswith("+")]
            found.append(Commit(sha, message.partition("\n")[0], "\n".join([message, *added])))
        return found

    def clone(self, branch, folder):
        self.git("clone", "--quiet", "--branch", branch, str(self.folder), str(folder))
        return Repository(self.box, folder)


def lay_out(box, script, more_files):
    """Makes the first commit and pushes it. Returns the project and the remote."""
    project, remote = Repository(box, box.root), Repository(box, box.base / "remote.git")
    files = {path: page(path) for path in (SHARED, *(f"{name}.txt" for name in _OTHER_PAGES))}
    for task in script.tasks:
        files |= first_files_of(task)
    plan = checklist(*(task.title for task in script.tasks))
    write(box.root, files | more_files | {PLAN: plan, ".gitignore": f"{IGNORED}\n"})
    project.git("init", "--quiet", "--initial-branch=main", "--template=")
    project.git("init", "--quiet", "--initial-branch=main", "--template=", "--bare", str(remote.folder))
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message=Start")
    project.git("branch", OLD_BRANCH)
    project.git("remote", "add", "origin", str(remote.folder))
    project.git("push", "--quiet", "--set-upstream", "origin", "main")
    return project, remote
