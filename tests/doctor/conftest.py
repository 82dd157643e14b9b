import pytest

from tests.doctor.consulting import only_on_path, program


@pytest.fixture
def machine(box):
    """With loopctl and git, an agent that is not Claude Code, and no other program."""
    only_on_path(box, "git", "sh")
    program(box, "codex", "")
    box.write({"../home/.config/loopctl/config.toml": 'agent = "codex"\n'})
    box.commit({"notes.txt": ""})
    return box
