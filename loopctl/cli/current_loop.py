"""What the commands share: the project in hand, and how its loop is printed."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from loopctl.errors import LoopctlError
from loopctl.secrets.local import learn_secrets
from loopctl.views.console import say, say_json

if TYPE_CHECKING:
    from loopctl.model.loop import Loop
    from loopctl.workspace.store import Store


def current_store() -> "Store":
    from loopctl.workspace.project import find_project
    from loopctl.workspace.store import Store

    store = Store(find_project(Path.cwd()))
    # Some commands must work on a damaged journal, and the others will report it.
    with contextlib.suppress(LoopctlError, OSError):
        if loop := store.load():
            learn_secrets(loop.terms.scope.root, loop.terms.scope.folder)
    return store


def users_store(store: "Store") -> "Store":
    """Return the store of the user's loop, if this one is that of a job's worktree."""
    from loopctl.workspace.project import project_around
    from loopctl.workspace.store import Store

    return Store(project_around(store.project)) if store.project.is_a_jobs else store


def say_loop(store: "Store", loop: "Loop | None", as_json: bool, text: str, *, then: str = "") -> None:
    """Print the loop as JSON, or else the text. `then` follows the text, and is masked already."""
    from loopctl.views.documents import loop_document, no_loop_document

    if as_json:
        say_json(loop_document(loop, store.folder(loop.id)) if loop else no_loop_document())
    else:
        say(text)
        if then:
            say(f"\n{then}", is_masked=True)
