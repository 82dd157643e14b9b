"""Fetches published releases and reads their files. Nothing in them is built, run or unpacked to disk."""

import importlib
import subprocess
import tarfile
from collections.abc import Set
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".tools" / "releases"


class Release:
    """The text files of one release, as the detectors expect a project."""

    def __init__(self, client: str, name: str, version: str) -> None:
        archive = CACHE / f"{name.lstrip('@').replace('/', '-')}-{version}.tgz"
        if not archive.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            {"pip": _fetch_sdist, "npm": _fetch_tarball}[client](name, version, archive)
        self.texts: dict[str, str] = {}
        with tarfile.open(archive) as members:
            for member in members:
                path = member.name.partition("/")[2]
                file = members.extractfile(member) if member.isfile() else None
                if file and (client == "pip" or _is_source(path)) and b"\0" not in (data := file.read()):
                    self.texts[path] = data.decode(errors="replace").replace("\r\n", "\n")

    @property
    def paths(self) -> Set[str]:
        return self.texts.keys()

    def text(self, path: str) -> str | None:
        return self.texts.get(path)


def _is_source(path: str) -> bool:
    """An npm package also holds compiler output, which its own repository ignores."""
    return path.startswith("src/") or ("/" not in path and path.endswith(".json"))


def _fetch_tarball(name: str, version: str, archive: Path) -> None:
    command = ["npm", "pack", "--silent", "--ignore-scripts", f"{name}@{version}"]
    packed = subprocess.run(command, cwd=CACHE, check=True, stdout=subprocess.PIPE, text=True)
    (CACHE / packed.stdout.strip()).rename(archive)


def _fetch_sdist(name: str, version: str, archive: Path) -> None:
    # `pip download` runs an sdist's build backend, so this borrows only pip's finder and its settings.
    command = importlib.import_module("pip._internal.commands").create_command("download")
    options, _ = command.parse_args(["--no-binary", ":all:"])
    with command.main_context():
        session = command.get_default_session(options)
        for candidate in command._build_package_finder(options, session).find_all_candidates(name):
            if str(candidate.version) == version and candidate.link.filename.endswith(".tar.gz"):
                response = session.get(candidate.link.url_without_fragment)
                response.raise_for_status()
                partial = archive.with_suffix(".part")
                partial.write_bytes(response.content)
                partial.rename(archive)
                return
    raise SystemExit(f"pip's index has no sdist of {name} {version}.")
