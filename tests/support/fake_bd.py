"""A quick stand-in for `bd`, which can also inject faults. Its issues are in a JSON file in the store."""

import argparse
import fcntl
import json
import os
import shlex
import sys
import time
from pathlib import Path

ACTOR = "agent"


class FakeBd:
    """Put `self.bin` first on PATH."""

    def __init__(self, project, bin_folder, issues=(), **manners):
        self.bin = bin_folder
        self.file = project / ".beads" / "fake.json"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(json.dumps({"issues": list(issues), **manners}))
        bin_folder.mkdir(exist_ok=True)
        program = bin_folder / "bd"
        program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", __file__])} "$@"\n')
        program.chmod(0o755)

    def issue(self, name):
        return next(issue for issue in json.loads(self.file.read_text())["issues"] if issue["id"] == name)


def issue(name, title="Work", status="open", *, blockers=(), parent=None, **fields):
    links = [(other, "blocks") for other in blockers] + ([(parent, "parent-child")] if parent else [])
    if links:
        fields["dependencies"] = [{"issue_id": name, "depends_on_id": o, "type": kind} for o, kind in links]
    return {"id": name, "title": title, "status": status, "priority": 2, **fields}


def held(bd, name):
    """The issue's status and assignee, in this stand-in or in the real program."""
    found = bd.issue(name)
    return found["status"], found.get("assignee", "")


def _arguments():
    parser = argparse.ArgumentParser(prog="bd", allow_abbrev=False)
    parser.add_argument("words", nargs="+")
    for flag in ("json", "all", "include-gates", "claim"):
        parser.add_argument(f"--{flag}", action="store_true")
    valued = (
        "limit",
        "status",
        "assignee",
        "add-label",
        "remove-label",
        "title",
        "description",
        "labels",
        "reason",
        "parent",
        "actor",
    )
    for flag in valued:
        parser.add_argument(f"--{flag}")
    # Unlike argparse, bd takes the next word as a flag's value even if it begins with a dash.
    words = iter(sys.argv[1:])
    return parser.parse_intermixed_args([f"{w}={next(words)}" if w[2:] in valued else w for w in words])


def _answer(store, given):
    issues = store["issues"]
    by_id = {issue["id"]: issue for issue in issues}

    def find(name):
        return by_id.get(name) or sys.exit(f'Error: no issue found matching "{name}"')

    def shown(issue):
        links = issue.get("dependencies", [])
        whole = [{**find(link["depends_on_id"]), "dependency_type": link["type"]} for link in links]
        return {**issue, "dependencies": whole}

    match given.words:
        case ["list"]:
            listed = [dict(issue) for issue in issues if given.all or issue.get("status") != "closed"]
            listed = [e for e in listed if given.include_gates or e.get("issue_type") != "gate"]
            listed = [e for e in listed if e.get("issue_type") not in ("message", "agent", "role", "rig")]
            for entry in listed if store.get("counts_only") else ():
                entry["dependency_count"] = len(entry.pop("dependencies", []))
            return listed[: int(given.limit or 50) or None]
        case ["show", *names]:
            return [shown(find(name)) for name in names]
        case ["config", "get", "actor"]:
            return {"key": "actor", "value": store.get("actor", ACTOR)}
        case ["create"]:
            labels = given.labels.split(",") if given.labels else []
            issues.append(
                issue(
                    f"bd-{len(issues) + 1}",
                    given.title,
                    parent=given.parent,
                    description=given.description,
                    labels=labels,
                )
            )
            return issues[-1]
        case ["close", name]:
            find(name)["status"] = "closed"
            return [find(name)]
        case ["update", name] if given.claim:
            # `rivals` are quicker: each takes an issue between the look at it and the claim.
            found = find(name)
            holder = found.get("assignee") or store.get("rivals", {}).get(name)
            found.update(status="in_progress", assignee=holder or given.actor or ACTOR)
            return f"Error claiming {name}: issue already claimed by {holder}" if holder else [found]
        case ["update", name]:
            found = find(name)
            found.update(
                {key: value for key in ("status", "assignee") if (value := vars(given)[key]) is not None}
            )
            labels = [*found.get("labels", []), given.add_label]
            found["labels"] = [
                label for label in dict.fromkeys(labels) if label not in (None, given.remove_label)
            ]
            return [found]
        case ["comments", "add", name, text]:
            find(name).setdefault("comments", []).append(
                comment := {"id": "1", "issue_id": name, "text": text}
            )
            return comment
    sys.exit(f"Error: unknown command {given.words}")


def main():
    file = Path(os.environ.get("BEADS_DIR", ".beads")) / "fake.json"
    if not file.exists():
        sys.exit("Error: no beads database found\nHint: run 'bd init' to create a new database")
    # Several jobs call it at once. The lock goes with the process.
    fcntl.flock(os.open(file.parent, os.O_RDONLY), fcntl.LOCK_EX)
    store = json.loads(file.read_text())
    time.sleep(store.get("delay", 0))
    print(store.get("warning", ""), end="")
    if "reply" in store:
        print(store["reply"])
        sys.exit(store.get("code", 0))
    reply = _answer(store, given := _arguments())
    if given.words[0] not in ("list", "show", "config"):
        file.with_suffix(".new").write_text(json.dumps(store))
        file.with_suffix(".new").replace(file)
    if isinstance(reply, str):
        sys.exit(reply)
    print(json.dumps({"schema_version": 1, "data": reply} if store.get("envelope") else reply, indent=2))


if __name__ == "__main__":
    main()
