"""The part of the Language Server Protocol that pulls diagnostics for files on disk.

No document stays open, because an open document hides the disk.
"""

import contextlib
import itertools
import json
import os
from collections.abc import Callable, Generator, Mapping
from pathlib import Path
from typing import Any

from loopctl.checks.languages.checker import tidy
from loopctl.checks.languages.connection import Connection, Message
from loopctl.judge.findings import Finding, Kind
from loopctl.workspace.tree import Changes

# Severity 4 is an editor's hint, which no command prints.
_KINDS: dict[int, Kind] = {1: "error", 2: "warning", 3: "note"}
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_CAPABILITIES = {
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
    ) -> None:
        self._connection = connection
        self._root = root
        self._settings = settings
        self._on_log = on_log
        self._ids = itertools.count(1)

    def initialize(self, folder: Path) -> None:
        workspace = {"uri": folder.as_uri(), "name": folder.name}
        self._request(
            "initialize",
            processId=os.getpid(),
            rootUri=workspace["uri"],
            workspaceFolders=[workspace],
            capabilities=_CAPABILITIES,
        )
        self._send(method="initialized", params={})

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
            return [
                Finding(
                    kind=kind,
                    source=source,
                    rule=rule(item.get("code")),
                    message=tidy(item["message"], self._root),
                    path=path,
                    line=item["range"]["start"]["line"] + 1,
                    column=item["range"]["start"]["character"] + 1,
                )
                for item in report["items"]
                if (kind := _KINDS.get(item.get("severity", 1)))
            ]
        except (KeyError, TypeError, AttributeError) as error:
            raise self._connection.fault("sent a report that makes no sense") from error

    def ask_about(self, path: str, method: str) -> Any:
        return self._request(method, textDocument={"uri": self._uri(path)})

    @contextlib.contextmanager
    def opened(self, path: str, language: str, text: str) -> Generator[None]:
        document = {"uri": self._uri(path), "languageId": language, "version": 1, "text": text}
        self._send(method="textDocument/didOpen", params={"textDocument": document})
        yield
        self._send(method="textDocument/didClose", params={"textDocument": {"uri": document["uri"]}})

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = self._connection.deadline()
        while not condition():
            self._serve(self._connection.receive(deadline))

    def _request(self, method: str, **params: object) -> Any:
        number, deadline = next(self._ids), self._connection.deadline()
        self._send(id=number, method=method, params=params)
        while "method" in (message := self._connection.receive(deadline)) or message.get("id") != number:
            self._serve(message)
        if "error" in message:
            raise self._connection.fault(f"refused {method} ({str(message['error'])[:200]})")
        return message.get("result")

    def _serve(self, message: Message) -> None:
        method = message.get("method")
        if method == "window/logMessage":
            self._on_log(message["params"]["message"])
        elif method == "workspace/configuration":
            sections = [item.get("section") for item in message["params"]["items"]]
            self._send(id=message["id"], result=[self._settings.get(section) for section in sections])
        elif method and "id" in message:
            self._send(id=message["id"], result=None)

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._connection.send(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def _uri(self, path: str) -> str:
        return (self._root / path).as_uri()
