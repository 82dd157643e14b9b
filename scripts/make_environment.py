"""The second half of make-environment. Nothing is installed yet, so it uses only the standard library."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

# Each holds all of the one before it.
_EXTRAS = ("", "agent", "test", "dev")


def make_environment(root: Path, folder: Path, extra: str = "") -> None:
    inputs = b"".join((root / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted, *larger = (
        f"{hashlib.sha256(inputs).hexdigest()} {root} {name}" for name in _EXTRAS[_EXTRAS.index(extra) :]
    )
    ready, log, python = folder / "ready", folder / "install.log", folder / "bin/python"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if python.exists() and ready.exists() and ready.read_text() in (wanted, *larger):
            return
        print(f"Installing loopctl's dependencies into {folder}. This happens once.", file=sys.stderr)
        package = f".[{extra}]" if extra else "."
        steps = {
            "Install Python's venv module (python3-venv on Debian)": [
                sys.executable,
                "-I",
                "-m",
                "venv",
                folder,
            ],
            "Check the network and pip's settings": [
                *(python, "-I", "-m", "pip", "install", "--disable-pip-version-check"),
                *("--constraint", "constraints.txt", "--editable", package),
                # Most modules of the extras are never imported, and compiling them doubles the time.
                *(["--no-compile"] if extra else []),
            ],
        }
        with log.open("w") as output:
            for remedy, command in steps.items():
                if subprocess.run(command, cwd=root, stdout=output, stderr=output, check=False).returncode:
                    sys.exit(f"loopctl: installing failed, as {log} shows. {remedy}, and retry.")
        ready.write_text(wanted)


if __name__ == "__main__":
    try:
        make_environment(Path(sys.argv[1]), Path(sys.argv[2]).absolute(), *sys.argv[3:])
    except OSError as error:
        sys.exit(
            f"loopctl: installing failed ({error}). Check the folder's permissions and the free disk space."
        )
    except KeyboardInterrupt:
        sys.exit(130)
