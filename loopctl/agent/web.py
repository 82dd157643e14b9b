"""search_web, through Brave or SerpApi. No failure of theirs ends the work."""

import html
import http.client
import json
import os
import re
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from loopctl.workspace.json_values import Table, table, tables
from loopctl.workspace.keys import SEARCH_KEYS, key_in

_RESULTS = 5
_SECONDS = 20
_GO_ON = "Go on without it, and say what you could not look up."


def search_web(query: str) -> str:
    """Search with Brave, and with SerpApi if that has no key, or fails."""
    answer = f"Web search is not set up: neither BRAVE_API_KEY nor SERPAPI_API_KEY is set. {_GO_ON}"
    for service, ask in (("brave", _brave), ("serpapi", _serpapi)):
        if key := key_in(SEARCH_KEYS[service]):
            try:
                return "\n\n".join(ask(" ".join(query.split()[:50])[:400], key)[:_RESULTS]) or "No results."
            except (OSError, ValueError, http.client.HTTPException) as error:
                answer = f"The search at {service} failed: {_cause(error, SEARCH_KEYS[service][0])}. {_GO_ON}"
    return answer


def _brave(query: str, key: str) -> list[str]:
    url = os.environ.get("LOOPCTL_BRAVE_URL", "https://api.search.brave.com") + "/res/v1/web/search"
    fields = {"q": query, "count": str(_RESULTS), "text_decorations": "false"}
    reply = _get(url, fields, {"X-Subscription-Token": key})
    return _results(table(reply, "web").get("results"), "url", "description")


def _serpapi(query: str, key: str) -> list[str]:
    url = os.environ.get("LOOPCTL_SERPAPI_URL", "https://serpapi.com") + "/search.json"
    reply = _get(url, {"engine": "google", "q": query, "api_key": key}, {})
    # It gives an error for a search with no results too.
    if "error" in reply and table(reply, "search_metadata").get("status") != "Success":
        raise ValueError("no search")
    return _results(reply.get("organic_results"), "link", "snippet")


def _get(url: str, query: dict[str, str], headers: dict[str, str]) -> Table:
    request = Request(f"{url}?{urlencode(query)}", headers={"Accept": "application/json"})
    for name, value in headers.items():
        request.add_unredirected_header(name, value)
    with urlopen(request, timeout=_SECONDS) as reply:
        return table(json.loads(reply.read(4 << 20)))


def _results(found: object, link: str, summary: str) -> list[str]:
    rows = (row for row in tables(found) if row.get(link))
    return [
        f"{_plain(row.get('title'))}\n{str(row[link])[:500]}\n{_plain(row.get(summary))}".strip()
        for row in rows
    ]


def _cause(error: Exception, variable: str) -> str:
    """Word the failure. The error's own text is left out, since it may hold a URL with the key in it."""
    if not isinstance(error, HTTPError):
        return "it could not be reached" if isinstance(error, OSError) else "its reply could not be used"
    if error.code in (401, 403, 422):
        return f"it refused {variable} (HTTP {error.code})"
    return "its rate limit or quota is reached (HTTP 429)" if error.code == 429 else f"HTTP {error.code}"


def _plain(text: object) -> str:
    return html.unescape(re.sub(r"</?(strong|b|em)>", "", str(text or "")))[:500]
