"""How frameworks declare entry points. A new framework is a row."""

from dataclasses import dataclass

from loopctl.source.entry_points import EntryKind


@dataclass(frozen=True)
class Form:
    kind: EntryKind
    callee: str
    """Matches all of what is called. Its group `verb` is put before the name."""
    needs: str = ""
    """Words of which the file must hold one, where the callee alone would say too little."""
    argument: str = ""
    """If given, the first argument must be a string that matches it."""
    fewest_arguments: int = 0
    unless: str = ""
    """Must not be found in the call."""
    by_function: bool = False
    """It has the name of its function, whatever its first argument is."""
    starts_with_verb: bool = False
    """The path is then the second argument."""


def _packages(names: str) -> str:
    """Spell the packages as TypeScript and JavaScript do in an import."""
    return " ".join(quote + name + end for name in names.split() for quote in "'\"" for end in (quote, "/"))


_VERB = "(?P<verb>get|post|put|patch|delete|head|options|all|websocket)"
_ANY = r"(?:.*\.)?"
_SERVERS = _packages("express fastify hono elysia restify polka @koa/router koa-router")
_COMMANDS = _packages("commander @commander-js yargs cac sade")
_CRONS = _packages("cron node-cron node-schedule")
_ROUTER = r"(?:this\.)?(?:app|server|fastify|\w*[rR]outer|\w*[rR]outes)"
_SCHEDULERS = "celery prefect airflow dagster dramatiq"

PYTHON_DECORATORS = (
    Form("route", rf"(?!mock\b).+\.{_VERB}", argument="/.*|"),
    Form("route", _VERB, "bottle", argument="/.*"),
    Form("route", _VERB, "litestar"),
    Form("route", rf"{_ANY}(?:route|api_route|websocket_route)", argument="/.*|"),
    Form("route", "api_view", "rest_framework"),
    Form("command", r".+\.command"),
    Form("command", "command", "click"),
    Form("startup", rf"{_ANY}group", "click"),
    Form("job", r"shared_task|.+\.(?:task|periodic_task|actor|scheduled_job|cron)", by_function=True),
    Form("job", "task|flow|dag|job|actor", _SCHEDULERS, by_function=True),
    Form("job", r".+\.(?:subscriber|agent|consumer)", "faststream faust kafka"),
)
PYTHON_CALLS = (
    Form("route", "path|re_path|url", "urlpatterns", ".*", 2, unless=r"include\(|\.urls\b"),
    Form("route", r"\w*router\.register", "rest_framework", ".*", 2),
    Form("route", r".+\.add_(?:url_rule|(?:api_)?route)", "add_url_rule add_route add_api_route", "/.*", 2),
    Form("route", r".+\.add_route", "add_route", r"[A-Z]+|\*", 3, starts_with_verb=True),
    Form("route", rf"(?:web\.|.+\.add_)(?:{_VERB}|view)", "aiohttp router.add_", "/.*", 2),
    Form("route", "Route|WebSocketRoute", "starlette", "/.*", 2),
    Form("command", r".+\.add_parser", "add_parser", ".+"),
    Form("startup", "include", "urlpatterns"),
    Form("startup", rf"{_ANY}(?:FastAPI|Flask|Starlette|Litestar)", "FastAPI( Flask( Starlette( Litestar("),
)
SCRIPT_DECORATORS = (
    Form("route", "(?P<verb>Get|Post|Put|Patch|Delete|All)", "Controller("),
    Form("job", "Cron|Interval", "@nestjs/", by_function=True),
    Form("job", "Process|Processor|EventPattern|MessagePattern", "@nestjs/"),
)
SCRIPT_CALLS = (
    Form("route", rf"{_ROUTER}\.{_VERB}", "app. server. fastify. outer. outes.", "/.*", 2),
    Form("route", rf"(?!axios|client|http).+\.{_VERB}", _SERVERS, "/.*", 2),
    Form("route", r"\w*[rR]outer\.route", "outer.route(", "/.*"),
    Form("route", r"createTRPCRouter|(?:t\.)?router", "Procedure .procedure", by_function=True),
    Form("command", r".+\.command|Command", _COMMANDS, ".+"),
    Form("job", rf"{_ANY}(?:schedule|scheduleJob|CronJob)", _CRONS, by_function=True),
    Form("job", r"Worker|.+\.(?:process|define)", _packages("bullmq bull bee-queue agenda")),
    Form("startup", r"express|[fF]astify|Koa|NestFactory\.create", "express( astify( Koa( NestFactory."),
    Form("startup", r"(?:app|server)\.listen", ".listen("),
    Form("startup", rf"{_ANY}(?:createRoot|hydrateRoot|createApp)", _packages("react-dom vue")),
)

CONTROLLER_PATH = r"""(?:@Controller\((?:\{[^{}]{0,200}?\bpath:)?|^(?: {4}|\t)path =)\s*["']([^"'\n]*)["']"""
RUNNABLE = r"\A#!|^if[ (]*(?:__name__ ?== ?.__main__|require\.main ?==|import\.meta\.main)"
# Inside a package, a module that can be run without any of these is only showing itself off.
PROGRAM = r"argparse|sys\.argv|import (?:click|typer|fire)|\bmain\("


@dataclass(frozen=True)
class Place:
    """An entry point by where its file is."""

    kind: EntryKind
    path: str
    """Matches the end of the path. Its group `name` is the route or the command, and `verb` goes before."""
    frameworks: tuple[str, ...] = ()
    """If given, a package.json above the file must name one of them."""
    needs: str = ""
    is_flat: bool = False
    """Dots in the name part the route, as slashes do."""
    unless_beside: str = ""
    """A module that is the entry point in its stead, if it exists."""


_JS = r"\.[cm]?[jt]sx?"
_KIT_PAGE = "./+page.svelte"
# The framework loads these for a file of that name, with no import.
COMPANIONS = {"+page.svelte": ("./+page", "./+page.server")}
_KIT, _REMIX = ("@sveltejs/kit",), ("@remix-run/react", "@react-router/dev")
_NUXT_VERB = rf"(?:\.{_VERB})?{_JS}"
PLACES = (
    Place("route", rf"app/(?P<name>(?:.*/)?)route{_JS}", ("next",)),
    Place("page", rf"app/(?P<name>(?:.*/)?)page{_JS}", ("next",)),
    Place("route", rf"pages/(?P<name>api/.*){_JS}", ("next", "astro")),
    Place("page", rf"pages/(?P<name>(?!_).*)(?:{_JS}|\.astro)", ("next", "astro")),
    Place("page", r"(?:app/)?pages/(?P<name>.*)\.vue", ("nuxt",)),
    Place("startup", rf"(?:app/layout|pages/_app|middleware){_JS}", ("next",)),
    Place("route", rf"server/(?:routes/|(?=api/))(?P<name>.*?){_NUXT_VERB}", ("nuxt",)),
    Place("route", rf"routes/(?P<name>(?:.*/)?)\+server{_JS}", _KIT),
    Place("page", r"routes/(?P<name>(?:.*/)?)\+page\.svelte", _KIT),
    Place("page", rf"routes/(?P<name>(?:.*/)?)\+page(?:\.server)?{_JS}", _KIT, unless_beside=_KIT_PAGE),
    Place("page", rf"app/routes/(?P<name>[^/]*?)(?:/route)?(?<!\.server){_JS}", _REMIX, is_flat=True),
    Place("command", r"management/commands/(?P<name>[^_/][^/]*)\.py"),
    Place("command", r"(?P<name>[^/]+)/__main__\.py"),
    Place("job", r"(?P<name>[^/]+)\.py", needs=r"(?m)^def (?:lambda_)?handler\(event\b"),
    Place("job", rf"(?P<name>[^/]+){_JS}", needs=r"(?m)^export(?:s\.|[a-z ]* )handler\b.*\(event\b"),
)

# Unchanged files with such a path are opened too, in case they are the way in to changed code.
LIKELY_ENTRY = (
    r"(?:^|[/._-])(?:routes?|routers?|urls|api|endpoints|controllers?|handlers?|pages?|\+page|\+server"
    r"|cli|commands?|jobs?|tasks|workers?|cron|main|app(?=\.)|server(?=\.))(?:[/._-])"
)
