"""How frameworks declare entry points. A new framework is a row."""

from dataclasses import dataclass

from loopctl.review.model import EntryKind


@dataclass(frozen=True)
class Form:
    kind: EntryKind
    callee: str
    """Matches all of what is called. Its group `verb` is put before the name."""
    needs: str = ""
    """Must be found in the file, where the callee alone would say too little."""
    argument: str = ""
    """If given, the first argument must be a string that matches it."""
    fewest_arguments: int = 0
    unless: str = ""
    """Must not be found in the call."""
    is_named_by_argument: bool = True


_VERB = "(?P<verb>get|post|put|patch|delete|head|options|all|websocket)"
_ANY = r"(?:.*\.)?"
_SERVERS = r"""["'](?:express|fastify|hono|elysia|restify|polka|(?:@koa/|koa-)router)["'/]"""
_COMMANDS = r"""["'](?:commander|@commander-js|yargs|cac|sade)["'/]"""

PYTHON_DECORATORS = (
    Form("route", rf"(?!mock\b).+\.{_VERB}", argument=r"/.*|"),
    Form("route", _VERB, needs=r"\b(?:litestar|bottle)\b", argument=r"/.*"),
    Form("route", rf"{_ANY}(?:route|api_route|websocket_route)", argument=r"/.*|"),
    Form("route", "api_view", needs="rest_framework"),
    Form("command", rf"{_ANY}command", needs=r"click|typer|cyclopts|\bcli\b|\bapp\b"),
    Form("startup", rf"{_ANY}group", needs="click"),
    Form(
        "job", r"shared_task|.+\.(?:task|periodic_task|actor|scheduled_job|cron)", is_named_by_argument=False
    ),
    Form(
        "job",
        "task|flow|dag|job|actor",
        r"celery|prefect|airflow|dagster|dramatiq|\brq\b",
        is_named_by_argument=False,
    ),
    Form("job", r".+\.(?:subscriber|agent|consumer)", needs="faststream|faust|kafka"),
)
PYTHON_CALLS = (
    Form("route", "path|re_path|url", r"\burlpatterns\b", ".*", 2, unless=r"include\(|\.urls\b"),
    Form("route", r"\w*router\.register", "rest_framework", ".*", 2),
    Form("route", r".+\.(?:add_url_rule|add_api_route|add_route)",
         r"\.add_(?:url_rule|(?:api_)?route)", "/.*", 2),
    Form("route", rf".+\.(?:add_)?{_VERB}", r"\baiohttp\b.*\bweb\b", "/.*", 2),
    Form("route", "Route|WebSocketRoute", "starlette", "/.*", 2),
    Form("command", r".+\.add_parser", "add_parser", ".+"),
    Form("startup", "include", r"\burlpatterns\b", is_named_by_argument=False),
    Form("startup", rf"{_ANY}(?:FastAPI|Flask|Starlette|Litestar|Sanic|Quart)",
         "fastapi|flask|starlette|litestar|sanic|quart", is_named_by_argument=False),
)  # fmt: skip
SCRIPT_DECORATORS = (
    Form("route", "(?P<verb>Get|Post|Put|Patch|Delete|All)", needs=r"Controller\("),
    Form("job", "Cron|Interval|Process|Processor|EventPattern|MessagePattern", needs="@nestjs/"),
)
SCRIPT_CALLS = (
    Form("route", rf"(?:this\.)?(?:app|server|fastify|\w*[rR]outer|\w*[rR]outes)\.{_VERB}",
         r"(?:app|server|fastify|outer|outes)\.(?:get|p[oua]|delete|all)", "/.*", 2),
    Form("route", rf"(?!axios|client|http).+\.{_VERB}", _SERVERS, "/.*", 2),
    Form("route", r"\w*[rR]outer\.route", r"outer\.route\(", "/.*"),
    Form("route", "createTRPCRouter|router", r"[pP]rocedure\s*\.", is_named_by_argument=False),
    Form("command", r".+\.command", _COMMANDS, ".+"),
    Form("command", "Command", _COMMANDS, ".+"),
    Form("job", rf"{_ANY}(?:schedule|scheduleJob|CronJob)", r"""["'](?:node-)?(?:cron|schedule)["']""",
         is_named_by_argument=False),
    Form("job", r"Worker|.+\.(?:process|define)", r"""["'](?:bullmq|bull|bee-queue|agenda)["']"""),
    Form("startup", r"express|[fF]astify|Koa|NestFactory\.create|(?:http\.)?createServer|(?:app|server)\.listen",
         r"express\(|astify\(|Koa\(|NestFactory\.|createServer\(|\.listen\(", is_named_by_argument=False),
    Form("startup", rf"{_ANY}(?:createRoot|hydrateRoot|createApp)", r"""["'](?:react-dom/client|vue)["']""",
         is_named_by_argument=False),
)  # fmt: skip

ROUTE_PREFIX = (
    r"""(?:(?:APIRouter|Blueprint|Router)\([^()]{0,200}?prefix\s*[=:]\s*|@Controller\()["']([^"'\n]*)["']"""
)
RUNNABLE = (
    r"""\A#!|^if\s*\(?\s*(?:__name__\s*==\s*["']__main__|require\.main\s*===?\s*module|import\.meta\.main)"""
)


@dataclass(frozen=True)
class Place:
    """An entry point by where its file is."""

    kind: EntryKind
    path: str
    """Matches the end of the path. Its group `name` is the route or the command."""
    frameworks: tuple[str, ...] = ()
    """If given, a package.json above the file must name one of them."""
    needs: str = ""


_JS = r"\.[cm]?[jt]sx?"
PLACES = (
    Place("route", rf"app/(?P<name>(?:.*/)?)route{_JS}", ("next",)),
    Place("page", rf"app/(?P<name>(?:.*/)?)page{_JS}", ("next",)),
    Place("route", rf"pages/(?P<name>api/.*){_JS}", ("next", "astro")),
    Place("page", rf"pages/(?P<name>(?!_).*)(?:{_JS}|\.vue|\.astro)", ("next", "nuxt", "astro")),
    Place("startup", rf"(?:app/layout|pages/_app|middleware){_JS}", ("next",)),
    Place("route", rf"server/(?P<name>api/.*){_JS}", ("nuxt",)),
    Place("route", rf"routes/(?P<name>(?:.*/)?)\+server{_JS}", ("@sveltejs/kit",)),
    Place("page", rf"routes/(?P<name>(?:.*/)?)\+page(?:\.svelte|(?:\.server)?{_JS})", ("@sveltejs/kit",)),
    Place("page", rf"app/routes/(?P<name>.*){_JS}", ("@remix-run/react", "@react-router/dev")),
    Place("command", r"management/commands/(?P<name>[^_/][^/]*)\.py"),
    Place("command", r"(?P<name>[^/]+)/__main__\.py"),
    Place("job", r"(?P<name>[^/]+)\.py", needs=r"(?m)^def (?:lambda_)?handler\(event\b"),
    Place("job", rf"(?P<name>[^/]+){_JS}", needs=r"(?m)^(?:exports\.|export const )handler\b.*\(event\b"),
)

# Unchanged files with such a path are opened too, in case they are the way in to changed code.
LIKELY_ENTRY = (
    r"(?:^|[/._-])(?:routes?|routers?|urls|api|endpoints|controllers?|handlers?|pages?|\+page|\+server"
    r"|cli|commands?|jobs?|tasks|workers?|cron|main|app(?=\.)|server(?=\.))(?:[/._-])"
)
