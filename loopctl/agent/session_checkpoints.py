"""The conversation that goes with a checkpoint."""

import contextlib
import hashlib
import json
import zlib
from collections.abc import Collection, Generator
from pathlib import Path

from loopctl.agent.sessions import FORMAT_VERSION, Session, Sessions
from loopctl.errors import LoopctlError
from loopctl.workspace.checkpoints import Checkpoint, Checkpoints
from loopctl.workspace.journal import write_atomically
from loopctl.workspace.keys import without_keys
from loopctl.workspace.project import Project


def attach(project: Project, checkpoint: Checkpoint, session: Session) -> Checkpoint:
    data = without_keys(json.dumps(session.but(updated_at=0).model_dump())).encode()
    file = _file(project, hashlib.sha256(data).hexdigest())
    file.parent.mkdir(exist_ok=True)
    write_atomically(file, zlib.compress(data), durable=True)
    return checkpoint.but(session=session.id, conversation=file.name)


def attached_to(project: Project, checkpoint: Checkpoint) -> Session | None:
    if not checkpoint.conversation:
        return None
    try:
        document = json.loads(zlib.decompress(_file(project, checkpoint.conversation).read_bytes()))
        if document["version"] != FORMAT_VERSION:
            raise ValueError
        return Session.model_validate(document)
    except (OSError, ValueError, KeyError, zlib.error) as error:
        raise LoopctlError(
            f"the conversation of {checkpoint.name} cannot be read. Give --files-only."
        ) from error


@contextlib.contextmanager
def rewind(sessions: Sessions, past: Session) -> Generator[Session | None]:
    """Yield the session as it is now, and put the past in its place if all went well."""
    sessions.create(past)
    with sessions.lock(past.id):
        yield (present := sessions.find(past.id))
        # What was spent stays spent.
        spent = {"tokens": present.tokens, "cost": present.cost} if present else {}
        status = "interrupted" if past.status == "in_progress" else past.status
        sessions.save(past.but(status=status, **spent))


def forget(project: Project, sessions: Collection[str]) -> None:
    """Remove these sessions' checkpoints, but for those that the user named or that a loop made."""
    checkpoints = Checkpoints(project)
    theirs = (each for each in checkpoints.all() if each.session in sessions)
    checkpoints.discard([each for each in theirs if not each.is_named and not each.loop])
    needed = {checkpoint.conversation for checkpoint in checkpoints.all()}
    for file in _file(project, "any").parent.glob("[!.]*"):
        if file.name not in needed:
            file.unlink()


def _file(project: Project, name: str) -> Path:
    return project.state / "conversations" / name
