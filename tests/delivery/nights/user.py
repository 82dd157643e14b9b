"""The night's user: acts on the repository, and keeps account of all that must not be lost."""

import contextlib
import itertools
from dataclasses import dataclass

from tests.delivery.nights.agent import TOKEN_SLOT
from tests.delivery.nights.project import IGNORED, OLD_BRANCH, SHARED, page, with_line
from tests.support.files import write

_ACTIONS_ON_ANOTHER_BRANCH = ("saves a new file", "stages a new file", "commits a new file")


@dataclass
class Edit:
    """A line that the user has not committed."""

    path: str
    line: str
    is_staged: bool = False
    is_overridden: bool = False
    """The agent staged it, so only the line itself must survive."""
    is_ambiguous: bool = False
    """It cannot be told from an edit of the agent's or a hook's, so a checkpoint is enough."""


@dataclass
class CommittedEdit:
    path: str
    line: str
    branch: str
    sha: str
    subject: str


class User:
    def __init__(self, script, project, remote):
        self._script, self._project, self._remote = script, project, remote
        self._slots = itertools.count(TOKEN_SLOT + 1)
        self.edits, self.commits, self.colleagues_commits = [], [], []
        self.secrets = {}
        self.own_branches = {OLD_BRANCH: project.tip(OLD_BRANCH)}
        """Where the user left each branch on which the loop has no business."""
        self.left_branch = ""
        """The loop's branch, while the user is on another."""
        self.built_on, self.rebased = set(), set()
        """The subjects of the commits that the user has taken further, and of those rewritten in doing so."""
        self._prepare(script.starts_with)
        self.flags, self.stash = self.present_flags(), self.present_stash()

    def present_flags(self):
        return [row for row in self._project.git("ls-files", "-v").splitlines() if not row.startswith("H")]

    def present_stash(self):
        return self._project.git("stash", "list", "--format=%H")

    def act(self, action, files_being_committed=()):
        """Does one of the script's actions. Tells whether it was possible."""
        if self.left_branch and action not in _ACTIONS_ON_ANOTHER_BRANCH:
            return False
        match action:
            case "saves a new file":
                self._edit()
            case "stages a new file":
                return self._stage(self._edit())
            case "edits the draft":
                self._edit("draft.txt")
            case "edits the shared file":
                self._edit(SHARED)
            case "edits a file of the commit":
                pages = [path for path in files_being_committed if path.endswith(("/new.txt", "/kept.txt"))]
                return bool(pages and self._edit(pages[0]))
            case "commits a new file":
                return self._commit(self._edit())
            case "commits an edit":
                return self._commit(self._edit("diary.txt"))
            case "commits the draft":
                return self._commit(self._edit("draft.txt"))
            case "commits the shared file":
                return self._commit(self._edit(SHARED))
            case "falls behind the remote":
                self._let_a_colleague_push()
            case "pulls with a merge" | "pulls with a rebase":
                self._let_a_colleague_push()
                return self.pull(rebase=action.endswith("rebase"))
            case "switches to a new branch" | "switches to an old branch":
                return self._switch(to_old_branch=action.endswith("old branch"))
            case _:
                raise ValueError(action)
        return True

    def yield_to_agent(self, paths):
        """Notes that the agent stages those paths, or with None all that `git add --all` takes."""
        for edit in self.edits:
            is_taken = edit.path != "skipped.txt" if paths is None else edit.path.startswith(tuple(paths))
            edit.is_overridden |= is_taken

    def switch_back(self):
        self._project.git("switch", "--quiet", self.left_branch)
        self.left_branch = ""

    def remote_branch(self):
        """The one that the colleague works on: the loop's, once that has been pushed."""
        branch = self.left_branch or self._project.branch()
        return branch if self._remote.tip(branch) else "main"

    def is_behind(self):
        return not self._project.reaches("HEAD", self._remote.tip(self.remote_branch()))

    def pull(self, rebase):
        """Tells whether it was possible."""
        project, branch = self._project, self._project.branch()
        if (project.folder / ".git/index.lock").exists():
            return False
        before = project.commits("HEAD")
        # Replaying a commit that has the ignored file would overwrite it, and that would be the user's doing.
        rebase = rebase and not any(secret in commit.brings for secret in self.secrets for commit in before)
        source = ["--quiet", "origin", self.remote_branch()]
        with self._edits_stashed():
            # Untracked files can be in the way of a rebase.
            if not rebase or project.attempt("pull", "--rebase", *source).returncode:
                project.attempt("rebase", "--abort")
                project.git("pull", "--no-rebase", "--no-edit", "--no-verify", *source)
        now = {commit.subject: commit.sha for commit in project.commits("HEAD")}
        rewritten = {commit.subject for commit in before if rebase and now.get(commit.subject) != commit.sha}
        self.built_on |= now.keys()
        self.rebased |= rewritten
        for commit in self.commits:
            if commit.subject in rewritten:
                commit.sha, commit.branch = now[commit.subject], branch
        known = {commit.line for commit in self.commits}
        self.commits += [
            CommittedEdit(commit.path, commit.line, branch, commit.sha, commit.subject)
            for commit in self.colleagues_commits
            if commit.subject in now and commit.line not in known
        ]
        return True

    def _prepare(self, states):
        if "a stash" in states:
            self.edits.remove(self._edit("stashed.txt"))
            self._project.git("stash", "--quiet")
        # What is staged comes first, or `git add` would take the shared file's unstaged line too.
        staged = {
            "a staged edit": "staged.txt",
            "a staged new file": "",
            "a staged edit in the shared file": SHARED,
        }
        unstaged = {
            "an unstaged edit": "draft.txt",
            "an untracked file": "",
            "an unstaged edit in the shared file": SHARED,
        }
        for state, path in (staged | unstaged).items():
            if state in states:
                edit = self._edit(path)
                if state in staged:
                    self._stage(edit)
        if "index flags" in states:
            self._project.git("update-index", "--skip-worktree", "skipped.txt")
            self._project.git("update-index", "--assume-unchanged", "assumed.txt")
            self._edit("skipped.txt")
        if "an ignored file" in states:
            # It has no known shape: only its being ignored says that it is private.
            secret = self._script.secret(IGNORED, 20)
            write(self._project.folder, {IGNORED: f"{secret}\n"})
            self.secrets[secret] = "the text of the ignored file"
            self.edits.append(
                Edit(IGNORED, secret, is_overridden=any(t.adds_ignored_file for t in self._script.tasks))
            )

    def _edit(self, path=""):
        """Adds a line to that file, or to a new one."""
        slot = next(self._slots)
        edit = Edit(path or f"mine-{slot}.txt", f"user wrote line {slot} here")
        text = self._project.read(path) if path else page(edit.path)
        write(self._project.folder, {edit.path: with_line(text, slot, edit.line)})
        self.edits.append(edit)
        return edit

    def _stage(self, edit):
        """Fails while someone holds the index."""
        edit.is_staged = self._project.attempt("add", edit.path).returncode == 0
        return edit.is_staged

    def _commit(self, last_edit):
        project, path, subject = self._project, last_edit.path, f"Keep what the {last_edit.line}"
        if not self._stage(last_edit):
            return False
        project.git("commit", "--quiet", "--no-verify", "--message", subject, "--", path)
        branch, sha = project.branch(), project.tip("HEAD")
        for edit in [edit for edit in self.edits if edit.path == path]:
            # Earlier lines may be held aside by a hook, or be in a commit of the agent's.
            if edit.line in project.stored(sha, path) and edit.line not in project.stored(f"{sha}^", path):
                self.edits.remove(edit)
                self.commits.append(CommittedEdit(path, edit.line, branch, sha, subject))
        if self.left_branch:
            self.own_branches[branch] = sha
        self.built_on |= {commit.subject for commit in project.commits("HEAD")}
        return True

    def _switch(self, to_old_branch):
        project = self._project
        left, subjects = project.branch(), {commit.subject for commit in project.commits("HEAD")}
        target = [OLD_BRANCH] if to_old_branch else ["--create", f"side-{next(self._slots)}"]
        if project.attempt("switch", "--quiet", *target).returncode:
            return False
        self.left_branch = left
        self.own_branches.setdefault(project.branch(), project.tip("HEAD"))
        self.built_on |= subjects
        return True

    def _let_a_colleague_push(self):
        branch, slot = self.remote_branch(), next(self._slots)
        clone = self._remote.clone(branch, self._remote.folder.with_name(f"colleague-{slot}"))
        line, path = f"colleague wrote line {slot} here", "theirs.txt" if slot % 2 else f"theirs-{slot}.txt"
        write(clone.folder, {path: with_line(clone.read(path) or page(path), slot, line)})
        clone.git("add", path)
        clone.git("commit", "--quiet", "--message", subject := f"Keep what the {line}")
        clone.git("push", "--quiet")
        self.colleagues_commits.append(CommittedEdit(path, line, branch, clone.tip("HEAD"), subject))

    @contextlib.contextmanager
    def _edits_stashed(self):
        """Does what `--autostash` does, but what was staged comes back staged."""
        before = self.present_stash()
        deleted = self._project.git("ls-files", "--deleted").splitlines()
        self._project.git("stash", "--quiet")
        yield
        if self.present_stash() != before:
            self._project.git("stash", "pop", "--quiet", "--index")
        # A stash forgets that a file was deleted if it was new in the index.
        for path in deleted:
            (self._project.folder / path).unlink(missing_ok=True)
