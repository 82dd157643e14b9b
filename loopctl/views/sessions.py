"""The built-in agent's sessions."""

import json
import time
from collections.abc import Sequence
from typing import Any

from loopctl.agent.sessions import Session, Sessions
from loopctl.printing import shorten

_SPEAKERS = {"user-prompt": "user", "text": "agent", "tool-call": "call", "tool-return": "result"}


def session_document(sessions: Sessions, session: Session) -> dict[str, Any]:
    # A process that was killed could not say so.
    is_dead = session.status == "in_progress" and not sessions.is_in_use(session.id)
    return session.model_dump(exclude={"messages", "base_url", "has_key"}) | {
        "status": "interrupted" if is_dead else session.status,
        "log": str(sessions.folder(session.id) / "log.jsonl"),
    }


def listing(rows: Sequence[dict[str, Any]]) -> str:
    lines = [
        f"{row['id']}  {row['status']:<11}  {row['turns']:>5}  {shorten(' '.join(row['prompt'].split()), 38)}"
        for row in rows
    ]
    heading = f"{'ID':<20}  {'STATUS':<11}  TURNS  PROMPT"
    return "\n".join([heading, *lines]) if rows else "There is no session here."


def transcript(document: dict[str, Any], session: Session) -> str:
    used = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.updated_at))
    lines = [
        f"Session {session.id}: {document['status']}, last used {used}",
        f"{session.provider} {session.model}, in {session.workspace}",
        f"{session.turns} turn(s), {session.tokens:,} tokens, {session.compactions} compaction(s)",
        f"Log: {document['log']}",
        "",
    ]
    for part in (part for message in session.messages for part in message.get("parts", ())):
        if speaker := _SPEAKERS.get(part.get("part_kind")):
            said = part.get("args") if speaker == "call" else part.get("content")
            tool = part.get("tool_name", "") if speaker == "call" else ""
            text = f"{tool} {said if isinstance(said, str) else json.dumps(said)}"
            lines.append(f"{speaker + ':':<8}" + shorten(text.strip(), 600).replace("\n", "\n        "))
    return "\n".join(lines)
