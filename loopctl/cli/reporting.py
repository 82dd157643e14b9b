"""What the commands share: the project in hand, and how its loop is printed."""

from pathlib import Path
from typing import TYPE_CHECKING

from loopctl.views.console import say, say_json

if TYPE_CHECKING:
    from loopctl.judge.state import Loop
    from loopctl.workspace.store import Store


def current_store() -> "Store":
    from loopctl.workspace.project import find_project
    from loopctl.workspace.store import Store

    return Store(find_project(Path.cwd()))


def report(store: "Store", loop: "Loop | None", as_json: bool, text: str) -> None:
    from loopctl.views import documents

    if as_json:
        say_json(
            documents.loop_document(loop, store.folder(loop.id)) if loop else documents.no_loop_document()
        )
    else:
        say(text)
