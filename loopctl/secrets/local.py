from pathlib import Path


def local_secrets(root: Path, folder: Path) -> set[str]:
    return set()
