"""What a file is for, and what it is about, as far as its path tells."""

import posixpath
import re
from functools import lru_cache

from loopctl.review.model import Role
from loopctl.source.languages import JAVASCRIPT, PYTHON, TYPESCRIPT

LANGUAGES = {
    suffix.lstrip("."): language
    for language, suffixes in {
        "Python": " ".join(PYTHON),
        "TypeScript": " ".join(TYPESCRIPT),
        "JavaScript": " ".join(JAVASCRIPT),
        "Vue": "vue",
        "Svelte": "svelte",
        "Astro": "astro",
        "Go": "go",
        "Rust": "rs",
        "C and C++": "c h cc cpp cxx hh hpp cu m mm pyx",
        "C#": "cs",
        "Java": "java",
        "Kotlin": "kt",
        "Scala": "scala",
        "Swift": "swift",
        "Ruby": "rb",
        "PHP": "php",
        "Elixir": "ex exs",
        "Haskell": "hs",
        "Dart": "dart",
        "Lua": "lua",
        "Zig": "zig",
        "Shell": "sh bash zsh fish ps1 bat",
        "SQL": "sql",
        "Interface": "proto graphql gql thrift",
    }.items()
    for suffix in suffixes.split()
}
_CODE = rf".*\.(?:{'|'.join(LANGUAGES)})"
_TEST_FILE = (
    r"(?:test_[^/]*|tests)\.py|[^/]*_(?:test|spec)\.(?:py|go|rb|exs|cc|cpp)"
    r"|[^/]*\.(?:test|spec|test-d|e2e-spec|cy)\.[cm]?[jt]sx?|[^/]*(?-i:Tests?)\.(?:java|kt|cs|swift|php)"
)
_NOTICES = "README|LICEN[CS]E|CHANGE(?:S|LOG)|NOTICE|AUTHORS|COPYING|NEWS|HISTORY"
# The first that matches the end of the path, from the start of any of its parts.
_ROLES: tuple[tuple[Role, str], ...] = (
    ("generated", r"(?:node_modules|_vendor|__generated__|[^/]*\.egg-info)/.*|^(?:dist|vendor)/.*|PKG-INFO"),
    # Further down, a folder called vendor is as likely to be about a shop's suppliers.
    ("generated", r"(?:static|public|assets)/(?:.*/)?vendor/.*|vendor/(?:modules\.txt|[^/]*\.[a-z]+/.*)"),
    ("generated", r"[^/]*(?:\.min\.(?:js|css)|\.(?:js|css|ts)\.map|_pb2(?:_grpc)?\.pyi?|\.pb\.go)"),
    ("generated", r"[^/]*\.(?:gen|generated)\.\w+"),
    ("test", r"(?:tests?|__tests__|__mocks__|__snapshots__|__fixtures__|e2e|cypress|testdata)/.*"),
    ("test", rf"spec/{_CODE}|conftest\.py|{_TEST_FILE}"),
    ("migration", r"(?:migrations|alembic)/.*\.(?:py|sql|[cm]?[jt]s|rb)|schema\.(?:sql|prisma)"),
    ("migration", r"(?:migration|migrate)/(?:.*\.sql|[^/]*\d[^/]*\.(?:py|[cm]?[jt]s|rb))"),
    ("dependencies", r"(?:package|composer|deno)\.json|pyproject\.toml|setup\.(?:py|cfg)|Cargo\.toml"),
    ("dependencies", r"(?:requirements|constraints)[^/]*(?:/[^/]*)?\.(?:txt|in)|Pipfile|Gemfile|pom\.xml"),
    ("dependencies", r"go\.(?:mod|sum)|[^/]*(?:\.lockb?|-lock\.(?:json|yaml))|\.gitmodules"),
    ("build", r"\.(?:github/(?:workflows|actions)|circleci|ci|buildkite|husky|devcontainer)/.*"),
    ("build", r"\.gitlab-ci\.yml|(?:docker-)?compose[^/]*\.ya?ml"),
    ("build", r"(?:Docker|Container)file(?:\.(?!py|[jt]s)[^/]*)?"),
    ("build", r"(?:Make|Just|Jenkins|Proc)file|CMakeLists\.txt|noxfile\.py|[^/]*\.(?:tf|mk|gradle|nix|bzl)"),
    ("build", r"(?:helm|k8s|kubernetes|deploy)/.*\.ya?ml"),
    ("docs", r"^(?:docs?|man)/.*\.(?!tsx?$|jsx$)\w+|[^/]*\.(?:mdx?|rst|adoc)"),
    ("docs", rf"(?!{_CODE}\Z)(?-i:{_NOTICES})[^/]*"),
    ("settings", r"\.[^/]*rc\.[cm]?js|(?!app\.)[\w-]*\.(?:config|conf)\.[cm]?[jt]s"),
    ("code", _CODE),
    ("asset", r"[^/]*\.(?:s?css|sass|less|html?|jinja2?|j2|hbs|ejs|pug|svg|png|jpe?g|gif|webp|avif|ico)"),
    ("asset", r"[^/]*\.(?:woff2?|ttf|otf|mp[34]|wav|pot?)|(?:public|static|assets|templates|locales?)/.*"),
    ("settings", r"\.[^/]*|\.[^/]*/.*|[^/]*\.(?:toml|ini|cfg|conf|ya?ml|properties|in|env|typed)"),
    ("settings", r"^[^/]*\.jsonc?|[^/]*(?:config|settings)[^/]*\.jsonc?|config/.*"),
    ("code", r"(?:bin|scripts)/[^/.]*"),
)
_PATTERNS: list[tuple[Role, re.Pattern[str]]] = [
    (role, re.compile(rf"(?:^|/)(?:{rule})\Z", re.I | re.S)) for role, rule in _ROLES
]
_LOCK = re.compile(r"(?:\.lockb?|-lock\.(?:json|yaml)|go\.sum)\Z")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")


def singular(word: str) -> str:
    return re.sub(r"(?<=..)ies$", "y", word) if word.endswith("ies") else re.sub(r"(?<=..[^s])s$", "", word)


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(map(singular, text.split()))


# The layers that data passes through. They order files that no import orders.
_STAGES = (
    vocabulary("routes router urls api endpoints pages commands cli jobs tasks"),
    vocabulary("middleware guards"),
    vocabulary("views controllers handlers"),
    vocabulary("components forms schemas serializers validators dto hooks"),
    vocabulary("services"),
    vocabulary("repository repo store dao crud queries client"),
    vocabulary("models entity db database"),
    vocabulary("types constants config settings errors exceptions utils helpers"),
)
_UNKNOWN_STAGE = 4
_TEST_WORDS = vocabulary("tests spec cy unit integration snap snapshots d")
_PLACE_WORDS = vocabulary("src lib app apps packages index init main mod core common shared module layout v")
_PLAIN = _TEST_WORDS.union(_PLACE_WORDS, *_STAGES)


@lru_cache(maxsize=50_000)
def role_of(path: str) -> Role:
    for role, pattern in _PATTERNS:
        if pattern.search(path):
            return role
    return "data"


def is_named_as_a_test(path: str) -> bool:
    return bool(re.fullmatch(_TEST_FILE, posixpath.basename(path), re.I | re.S))


def language_name(path: str) -> str:
    return LANGUAGES.get(posixpath.splitext(path)[1][1:], "")


def is_lock_file(path: str) -> bool:
    return bool(_LOCK.search(path))


@lru_cache(maxsize=50_000)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(singular(word.lower()) for word in _WORD.findall(text.replace("e2e", "")))


def path_words(path: str) -> frozenset[str]:
    return frozenset(word for part in _parts(path) for word in words_of(part))


def name_of(path: str) -> tuple[str, ...]:
    """Return the words that a file and its test share. An index, or a bare tests.py, has its folder's."""
    for part in _parts(path):
        words = tuple(word for word in words_of(part) if word not in _TEST_WORDS)
        if words and words not in (("index",), ("init",), ("mod",)):
            return words
    return ()


def topic_of(path: str) -> frozenset[str]:
    """Return the feature: "order" for both services/orders.py and orders/service.py."""
    named = (frozenset(words_of(part)) - _PLAIN for part in _parts(path) if not part.startswith(("[", "(")))
    return next(filter(None, named), frozenset[str]())


def stage_of(path: str) -> int:
    for part in _parts(path)[:2]:
        for stage, words in enumerate(_STAGES):
            if not words.isdisjoint(words_of(part)):
                return stage
    return _UNKNOWN_STAGE


def _parts(path: str) -> list[str]:
    """Return the name without its suffix, then the folders from the nearest."""
    return posixpath.splitext(path)[0].split("/")[::-1]
