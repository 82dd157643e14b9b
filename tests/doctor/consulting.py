"""Runs `loopctl doctor` in a sandbox."""

import json
import shutil
import sys
from pathlib import Path


def consult(box, *flags, **env):
    """The findings, once the exit code has been seen to agree with them."""
    result = box.loopctl("doctor", "--json", *flags, **env)
    document = json.loads(result.stdout)
    findings = document["findings"]
    is_healthy = not about(findings, level="problem")
    assert (document["version"], document["ok"], result.returncode) == (1, is_healthy, int(not is_healthy))
    assert all(found["remedy"] for found in findings if found["level"] != "ok"), findings
    assert "internal fault" not in result.stdout
    return findings


def about(findings, topic=None, level=None):
    return "\n".join(
        f"{found['text']} -> {found['remedy']}"
        for found in findings
        if topic in (None, found["topic"]) and level in (None, found["level"])
    )


def only_on_path(box, *names):
    folder = box.base / "programs"
    folder.mkdir()
    (folder / "loopctl").symlink_to(Path(sys.executable).with_name("loopctl"))
    for name in names:
        (folder / name).symlink_to(shutil.which(name))
    box.env["PATH"] = str(folder)


def program(box, name, script, interpreter="/bin/sh"):
    file = box.base / "programs" / name
    # It may be a link to one of the machine's own, which writing would destroy.
    file.unlink(missing_ok=True)
    file.write_text(f"#!{interpreter}\n{script}\n")
    file.chmod(0o755)
