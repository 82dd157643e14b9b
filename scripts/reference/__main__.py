"""python -m scripts.reference [--check]"""

import json
import sys
from pathlib import Path

from scripts.reference import commands, events, settings, status

_DOCS = Path(__file__).parents[2] / "docs"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def main(docs: Path, arguments: list[str]) -> None:
    if arguments not in ([], ["--check"]):
        sys.exit(f"usage: {__doc__}")
    schemas = {"events": events.schema(), "settings": settings.schema(), "status": status.schema()}
    pages = {
        f"schemas/{name}.json": json.dumps(_DIALECT | it, indent=2) + "\n" for name, it in schemas.items()
    }
    pages["reference.md"] = commands.page()
    stale = [name for name, text in pages.items() if not _holds(docs / name, text)]
    if stale and arguments:
        sys.exit(f"Out of date in docs/: {', '.join(stale)}. Run `.venv/bin/python -m scripts.reference`.")
    for name in stale:
        (docs / name).parent.mkdir(exist_ok=True)
        (docs / name).write_text(pages[name], "utf-8")
        print(f"Wrote docs/{name}")


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and file.read_text("utf-8") == text


if __name__ == "__main__":
    main(_DOCS, sys.argv[1:])
