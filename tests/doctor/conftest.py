import pytest

from tests.doctor.consulting import only_on_path


@pytest.fixture
def machine(box):
    """With loopctl and git, an agent that is not Claude Code, and no other program."""
    only_on_path(box, "git", "sh")
    (box.base / "programs/codex").symlink_to("/bin/sh")
    box.write({"../home/.config/loopctl/config.toml": 'agent = "codex"\n'})
    box.commit({"notes.txt": ""})
    return box
