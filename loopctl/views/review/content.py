"""What `loopctl review` shows, and its JSON, to which fields may be added. None is renamed or removed."""

from loopctl.errors import LoopctlError
from loopctl.history.chronicle import read_chronicle
from loopctl.history.loops import as_it_stands
from loopctl.loop.verifying import drifted
from loopctl.model.loop import Loop
from loopctl.printing import printable, with_each_text
from loopctl.review.model import Review
from loopctl.review.order import Explain, review_loop, review_range
from loopctl.review.wording import listed
from loopctl.views.console import FORMAT_VERSION, Document
from loopctl.views.phrases import drift_of
from loopctl.workspace.project import git_root
from loopctl.workspace.store import Store


def make_review(
    store: Store, revisions: str | None, loop_id: str | None, explain: Explain | None = None
) -> Review:
    """Review the range, or else the loop, or else the uncommitted work."""
    if revisions is None and (loop := store.load() if loop_id is None else store.load_by_id(loop_id)):
        made = review_loop(store.project, read_chronicle(store, loop), explain)
        return made.but(notes=(*_drift_notes(store, loop), *made.notes))
    if not git_root(store.project.root):
        if revisions is None:
            raise LoopctlError("no loop has run here, and this is no git repository. Start a loop first.")
        raise LoopctlError("this is in no git working tree. Run it in a clone, or leave the range out.")
    return review_range(store.project.root, revisions, explain)


def _drift_notes(store: Store, loop: Loop) -> list[str]:
    remedy = "`loopctl review HEAD` has the uncommitted work."
    loop = as_it_stands(loop, store.folder(loop.id))
    if loop.status.state == "running":
        return [f"The loop is running, and this is as it last measured the files. {remedy}"]
    paths = drifted(store, loop)
    how = drift_of(loop).capitalize()
    return [f"{how} the loop last measured, and left out: {listed(paths)}. {remedy}"] * bool(paths)


def review_document(review: Review) -> Document:
    return {"version": FORMAT_VERSION, **with_each_text(review.model_dump(), printable)}
