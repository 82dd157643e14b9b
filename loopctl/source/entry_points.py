"""A place at which a program is entered, such as a command or a route."""

from typing import Literal

from loopctl.model.record import Record

EntryKind = Literal["route", "page", "command", "job", "startup"]


class EntryPoint(Record):
    kind: EntryKind
    name: str
    path: str
    """The file that declares it, which need not have changed."""
