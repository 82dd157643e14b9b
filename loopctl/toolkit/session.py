"""One running language server, whether it is asked for diagnostics or sends them when it pleases."""

import itertools
import os
import re
import time
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from loopctl.model.findings import Finding
from loopctl.printing import shorten
from loopctl.toolkit.checker import CheckerError, RefusedError, relative
from loopctl.toolkit.connection import Connection, Message
from loopctl.toolkit.lsp import CAPABILITIES, LanguageClient
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.workspace.tree import Changes

_PULL, _CLOSE = "textDocument/diagnostic", "textDocument/didClose"
_CAPABILITIES: Message = CAPABILITIES | {
    "textDocument": {
        **CAPABILITIES["textDocument"],
        "synchronization": {"didSave": True},
        "publishDiagnostics": {"versionSupport": True, "relatedInformation": True, "categorySupport": True},
    },
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
}


class Session:
    def __init__(self, spec: CheckerSpec, package: Package, timeout: float) -> None:
        assert spec.server
        self._spec, self._dialect, self._root = spec, spec.server, package.root
        self._versions = itertools.count(1)
        self._open: dict[str, int] = {}
        self._pushed: dict[str, list[Message]] = {}
        self._working: set[object] = set()
        self._last_news = 0.0
        self._is_loaded, self._ailment = not self._dialect.reports_status, ""
        self._offers_pull = self._wants_saves = False
        try:
            launch = self._dialect.launch(package)
        except OSError as error:
            raise CheckerError(f"the {spec.name} server could not be prepared ({error}).") from error
        env = {"PATH": package.search_path, **launch.env}
        name = os.path.basename(launch.command[0]) if spec.markers else spec.name
        self._connection = Connection(name, launch.command, package.folder, timeout, env)
        self._client = LanguageClient(self._connection, package.root, launch.settings, on_message=self._hear)
        try:
            offered = self._client.initialize(package.folder, _CAPABILITIES, launch.options)["capabilities"]
            self._offers_pull |= offered.get("diagnosticProvider") not in (None, False)
            sync = offered.get("textDocumentSync")
            self._wants_saves = hasattr(sync, "get") and sync.get("save") not in (None, False)
            if self._dialect.pulls is None:
                if launch.settings:
                    self._client.notify("workspace/didChangeConfiguration", settings=launch.settings)
                # Some offer pulls only once they have their settings.
                self._client.catch_up()
                self._wait_for_silence()
        except (KeyError, TypeError, AttributeError) as error:
            self.close()
            raise self._connection.fault("did not say what it can do") from error
        except CheckerError:
            self.close()
            raise

    @property
    def pulls(self) -> bool:
        return self._offers_pull if self._dialect.pulls is None else self._dialect.pulls

    def announce(self, changes: Changes, texts: Mapping[str, str]) -> None:
        """Tell the server of the changes. `texts` are the new texts, for a server that reads late."""
        for path in changes.paths.intersection(self._open).difference(texts):
            self._close(path)
        self._client.announce(changes)
        for path, text in texts.items():
            self._show(path, text)

    def diagnose(self, texts: Mapping[str, str]) -> dict[str, list[Finding] | None]:
        """Return each file's findings, or None for a file that is in no build."""
        shown = [] if self._dialect.reads_disk else list(texts)
        for path in shown:
            self._show(path, texts[path])
        items = {path: self._pull(path) for path in texts} if self.pulls else self._await_pushes(shown)
        for path in shown:
            self._close(path)
        if not self.pulls and self._dialect.settle:
            # Closing makes it push an empty list, which must not pass for the next answer.
            self._client.catch_up()
        try:
            return {path: None if got is None else self._read(path, got) for path, got in items.items()}
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise self._connection.fault("sent a report that makes no sense") from error

    def close(self) -> None:
        self._connection.close()

    def _pull(self, path: str) -> list[Message] | None:
        while True:
            self._client.wait_until(lambda: self._is_loaded and not self._is_busy())
            if self._ailment:
                raise self._connection.fault(f"could not load the project ({self._ailment})")
            try:
                report = self._client.ask_about(path, _PULL)
            except RefusedError as error:
                if re.search(self._dialect.stranger, str(error)):
                    return None
                raise
            if self._is_loaded and not self._is_busy():
                break
        if not hasattr(report, "get") or report.get("items") is None:
            raise self._connection.fault(f"has no report on {path}")
        return report["items"]

    def _await_pushes(self, paths: list[str]) -> dict[str, list[Message] | None]:
        for path in paths:
            self._client.wait_until(lambda path=path: path in self._pushed)
        self._wait_for_silence()
        return {path: self._pushed[path] for path in paths}

    def _wait_for_silence(self) -> None:
        deadline, self._last_news = self._connection.deadline(), time.monotonic()
        while (left := self._last_news + self._dialect.settle - time.monotonic()) > 0 or self._is_busy():
            if time.monotonic() > deadline:
                raise self._connection.fault("did not finish in time")
            self._client.listen(max(left, 0.05))

    def _is_busy(self) -> bool:
        """Tell whether a server that we know nothing about has work in progress, which may be the loading."""
        return self._dialect.pulls is None and bool(self._working)

    def _show(self, path: str, text: str) -> None:
        was_open, version = path in self._open, next(self._versions)
        self._open[path] = version
        self._pushed.pop(path, None)
        if self._dialect.prologue:
            text = self._dialect.prologue + text.removeprefix("\ufeff")
        if was_open:
            self._client.change(path, text, version)
            return
        names = (name for ending, name in self._dialect.languages.items() if path.endswith(ending))
        self._client.open(path, next(names), text, version)
        if self._wants_saves and self._dialect.pulls is None:
            self._client.tell_about(path, "textDocument/didSave")

    def _close(self, path: str) -> None:
        del self._open[path]
        self._client.tell_about(path, _CLOSE)

    def _hear(self, method: str, params: Message) -> None:
        if method == "textDocument/publishDiagnostics":
            name = unquote(urlsplit(str(params["uri"])).path, errors="surrogateescape")
            path, version = relative(name or "/", self._root), params.get("version")
            # With no time to settle, only the version tells the answer from the echo of a closing.
            if path in self._open and (version == self._open[path] or (not version and self._dialect.settle)):
                self._pushed[path], self._last_news = params["diagnostics"] or [], time.monotonic()
        elif method == "$/progress" and (step := params["value"].get("kind")) in ("begin", "end"):
            (self._working.add if step == "begin" else self._working.discard)(params["token"])
            self._last_news = time.monotonic()
        elif method == "client/registerCapability":
            self._offers_pull |= any(entry["method"] == _PULL for entry in params["registrations"])
        elif method == "experimental/serverStatus":
            self._is_loaded = bool(params["quiescent"])
            said = shorten(" ".join(str(params.get("message")).split()), 200)
            self._ailment = said if params.get("health") == "error" else ""

    def _read(self, path: str, items: list[Message]) -> list[Finding]:
        source, added = self._spec.name, self._dialect.prologue.count("\n")
        found = (
            self._dialect.read(finding.but(line=max(finding.line - added, 1)), item)
            for item in items
            if (finding := self._client.finding(item, path, source, str(item.get("code") or source)))
        )
        return sorted(filter(None, found), key=lambda f: (f.line, f.column, f.rule, f.message))
