"""The part of the Language Server Protocol that gets diagnostics for files on disk.

An open document hides the disk, so whoever leaves one open has to keep it current.
"""

import contextlib
import itertools
import json
import os
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from loopctl.model.findings import Finding, Kind
from loopctl.printing import shorten
from loopctl.toolkit.checker import CheckerError, RefusedError, tidy
from loopctl.toolkit.connection import Connection, Message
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
        self._connection = connection
        self._root = root
        self._settings = settings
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
            self._send(method="workspace/didChangeWatchedFiles", params={"changes": events})

    def pull(self, path: str, source: str, rule: Callable[[object], str]) -> list[Finding] | None:
        """None if the server does not know the file, which is not the same as finding it clean."""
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
        return Finding(
            kind=kind,
            source=source,
            rule=rule,
            message=tidy(item["message"], self._root),
            path=path,
            line=item["range"]["start"]["line"] + 1,
            column=item["range"]["start"]["character"] + 1,
        )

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

    def tell_about(self, path: str, method: str) -> None:
        self.notify(method, textDocument={"uri": self._uri(path)})

    def catch_up(self) -> None:
        """Reads all that the server had to say so far. It must refuse a request that it does not know."""
        with contextlib.suppress(RefusedError):
            self._request("$/loopctl/ping")

    def listen(self, seconds: float) -> bool:
        """Whether a message came within that time."""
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
            if _section(error, ["code"]) not in _TRY_AGAIN:
                raise RefusedError(
                    str(self._connection.fault(f"refused {method} ({shorten(str(error), 200)})"))
                )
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
        if name and name in self._settings:
            return self._settings[name]
        return _section(self._settings, name.split(".") if name else [])

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._connection.send(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def _uri(self, path: str) -> str:
        return (self._root / path).as_uri()


def _section(value: object, names: Sequence[str]) -> object:
    for name in names:
        value = cast("Message", value).get(name) if isinstance(value, dict) else None
    return value
