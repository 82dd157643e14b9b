"""Any other language server, as the settings or .lsp.json describe it. A fresh one is its cold run."""

import re
from functools import lru_cache

from loopctl.model.findings import Finding
from loopctl.model.scope import LanguageServer
from loopctl.toolkit.language import Dialect, Language, Launch, Package

_SYNTAX = re.compile(r"syntax|pars(e|ing)|unexpected (token|end|eof)", re.IGNORECASE)


def language_of(server: LanguageServer) -> Language:
    """The same row for an equal description, since an unequal checker restarts its server."""
    return _language(server.model_dump_json())


@lru_cache(maxsize=256)
def _language(description: str) -> Language:
    server = LanguageServer.model_validate_json(description)
    program, *arguments = server.command
    remedy = f"Install it, or leave {server.name} out with --checker."

    def launch(package: Package) -> Launch:
        command = [package.program(program, remedy), *arguments]
        return Launch(command, server.env, server.initialization_options or None, server.settings)

    return Language(
        source=server.name,
        title=server.name,
        program=program,
        remedy=remedy,
        files=server.languages,
        dialect=Dialect(launch, hides=_looks_like_syntax, pulls=None, settle=max(server.settle, 0.01)),
    )


def _looks_like_syntax(finding: Finding) -> bool:
    """The protocol does not say which errors are the parser's."""
    return finding.kind == "error" and bool(_SYNTAX.search(f"{finding.rule} {finding.message[:40]}"))
