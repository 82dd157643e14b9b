"""The part of the Language Server Protocol that gets diagnostics for files on disk.

An open document hides the disk, so whoever leaves one open has to keep it current.
"""

import contextlib
import itertools
import json
import os
import time
from collections.abc import Callable, Generator, Mapping
from pathlib import Path
from typing import Any

from loopctl.model.findings import Finding, Kind
from loopctl.printing import shorten
from loopctl.toolkit.checker import CheckerError, RefusedError, finding_at, tidy
from loopctl.toolkit.connection import Connection, Message
from loopctl.workspace.json_values import table
from loopctl.workspace.tree import Changes

# Severity 4 is an editor's hint, which no command prints.
_KINDS: dict[int, Kind] = {1: "error", 2: "warning", 3: "note"}
_CREATED, _CHANGED, _DELETED = 1, 2, 3
# "Content modified" and "server cancelled": the server asks to be asked again.
_TRY_AGAIN = (-32801, -32802)
CAPABILITIES: Message = {
    "textDocument": {"diagnostic": {"dynamicRegistration": True}},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
}


class LanguageClient:
    def __init__(
        self,
        connection: Connection,
        root: Path,
        settings: Mapping[str, object],
        on_log: Callable[[str], None] = lambda _: None,
        on_message: Callable[[str, Message], None] = lambda _method, _params: None,
    ) -> None:
        self._connection, self._root, self._settings = connection, root, settings
        self._on_log, self._on_message = on_log, on_message
        self._ids = itertools.count(1)

    def initialize(self, folder: Path, capabilities: Message = CAPABILITIES, options: object = None) -> Any:
        workspace = {"uri": folder.as_uri(), "name": folder.name}
        result = self._request(
            "initialize",
            processId=os.getpid(),
            rootUri=workspace["uri"],
            workspaceFolders=[workspace],
            capabilities=capabilities,
            **({} if options is None else {"initializationOptions": options}),
        )
        self.notify("initialized")
        return result

    def notify(self, method: str, **params: object) -> None:
        self._send(method=method, params=params)

    def announce(self, changes: Changes) -> None:
        groups = {_CREATED: changes.created, _CHANGED: changes.modified, _DELETED: changes.deleted}
        events = [{"uri": self._uri(path), "type": kind} for kind, paths in groups.items() for path in paths]
        if events:
            self.notify("workspace/didChangeWatchedFiles", changes=events)

    def pull(self, path: str, source: str, rule: Callable[[object], str]) -> list[Finding] | None:
        """Ask for a file's findings. None means that the server does not know it, not that it is clean."""
        report = self.ask_about(path, "textDocument/diagnostic")
        try:
            if report["kind"] == "unchanged":
                return None
            found = (self.finding(item, path, source, rule(item.get("code"))) for item in report["items"])
            return [finding for finding in found if finding]
        except (KeyError, TypeError, AttributeError) as error:
            raise self._connection.fault("sent a report that makes no sense") from error

    def finding(self, item: Message, path: str, source: str, rule: str) -> Finding | None:
        if not (kind := _KINDS.get(item.get("severity") or 1)):
            return None
        start = item["range"]["start"]
        place = (path, start["line"] + 1, start["character"] + 1)
        return finding_at(place, kind, source, rule, tidy(item["message"], self._root))

    def ask_about(self, path: str, method: str) -> Any:
        return self._request(method, textDocument={"uri": self._uri(path)})

    @contextlib.contextmanager
    def opened(self, path: str, language: str, text: str) -> Generator[None]:
        self.open(path, language, text, 1)
        yield
        self.tell_about(path, "textDocument/didClose")

    def open(self, path: str, language: str, text: str, version: int) -> None:
        document = {"uri": self._uri(path), "languageId": language, "version": version, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def change(self, path: str, text: str, version: int) -> None:
        document = {"uri": self._uri(path), "version": version}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def tell_about(self, path: str, method: str) -> None:
        self.notify(method, textDocument={"uri": self._uri(path)})

    def catch_up(self) -> None:
        """Read all that the server had to say so far. It must refuse a request that it does not know."""
        with contextlib.suppress(RefusedError):
            self._request("$/loopctl/ping")

    def listen(self, seconds: float) -> bool:
        """Tell whether a message came within that time."""
        deadline = time.monotonic() + seconds
        try:
            message = self._connection.receive(deadline)
        except CheckerError:
            if time.monotonic() < deadline:
                raise
            return False
        self._serve(message)
        return True

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = self._connection.deadline()
        while not condition():
            self._serve(self._connection.receive(deadline))

    def _request(self, method: str, **params: object) -> Any:
        deadline = self._connection.deadline()
        while True:
            self._send(id=(number := next(self._ids)), method=method, params=params)
            while "method" in (message := self._connection.receive(deadline)) or message.get("id") != number:
                self._serve(message)
            if (error := message.get("error")) is None:
                return message.get("result")
            if table(error).get("code") not in _TRY_AGAIN:
                fault = self._connection.fault(f"refused {method} ({shorten(str(error), 200)})")
                raise RefusedError(str(fault))
            self.listen(0.02)

    def _serve(self, message: Message) -> None:
        try:
            self._answer(message)
        except (KeyError, TypeError, AttributeError) as error:
            raise self._connection.fault("sent a message that makes no sense") from error

    def _answer(self, message: Message) -> None:
        if method := message.get("method"):
            self._on_message(method, message.get("params") or {})
        if method == "window/logMessage":
            self._on_log(message["params"]["message"])
        elif method == "workspace/configuration":
            sections = [item.get("section") for item in message["params"]["items"]]
            self._send(id=message["id"], result=[self._setting(section) for section in sections])
        elif method and "id" in message:
            self._send(id=message["id"], result=None)

    def _setting(self, name: str | None) -> object:
        if not name:
            return self._settings
        if name in self._settings:
            return self._settings[name]
        *outer, last = name.split(".")
        return table(self._settings, *outer).get(last)

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._connection.send(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def _uri(self, path: str) -> str:
        return (self._root / path).as_uri()
