import pytest

from tests.agents.programs import Codex, Gemini, OpenCode

PROGRAMS = {kind.name: kind for kind in (Codex, Gemini, OpenCode)}


@pytest.fixture(params=PROGRAMS)
def program(request, box):
    found = PROGRAMS[request.param](box)
    if not (found.folder / found.name).exists():
        pytest.skip(f"{found.name} is not installed: run scripts/test-agents")
    return found
