"""Any other language server, as the settings or .lsp.json describe it. A fresh one is its cold run."""

import re
from functools import lru_cache

from loopctl.model.findings import Finding
from loopctl.model.scope import LanguageServer
from loopctl.toolkit.tool import CheckerSpec, Dialect, Launch, Package

_SYNTAX = re.compile(r"syntax|pars(e|ing)|unexpected (token|end|eof)", re.IGNORECASE)


def spec_of(server: LanguageServer) -> CheckerSpec:
    """Return the same spec for an equal description, since an unequal checker restarts its server."""
    return _spec(server.model_dump_json())


@lru_cache(maxsize=256)
def _spec(description: str) -> CheckerSpec:
    server = LanguageServer.model_validate_json(description)
    program, *arguments = server.command
    remedy = f"Install it, or leave {server.name} out with --checker."

    def launch(package: Package) -> Launch:
        command = [package.program(program, remedy), *arguments]
        return Launch(command, server.env, server.initialization_options or None, server.settings)

    return CheckerSpec(
        name=server.name,
        program=program,
        remedy=remedy,
        suffixes=tuple(server.languages),
        hides=_looks_like_syntax,
        server=Dialect(launch, server.languages, pulls=None, settle=max(server.settle, 0.01)),
    )


def _looks_like_syntax(finding: Finding) -> bool:
    """Guess whether an error is the parser's, which the protocol does not say."""
    return finding.kind == "error" and bool(_SYNTAX.search(f"{finding.rule} {finding.message[:40]}"))
