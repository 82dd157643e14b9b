"""A project's own rules give what the ast-grep command gives."""

import pytest

from loopctl.source.languages import BY_EXTENSION, BY_NAME
from tests.checks.rules.oracle import COMMAND, CONFIG, assert_agreement, rule

pytestmark = pytest.mark.full

CALL = "f(1)\n"
WITH_UTILS = {"sgconfig.yml": CONFIG + "utilDirs: [utils]"}

PROJECTS = {
    "severities": {
        "rules/a.yaml": "".join(
            rule(f"severity: {s}", name=s) for s in ("error", "warning", "info", "hint", "off")
        ),
        "rules/deep/b.yml": rule("message: no") + "---\n",
        "rules/empty.yml": "# nothing yet",
        "a.py": "f(f(f(1)))",
    },
    "ids from file names": {
        "rules/one.yml": "language: py\nrule: {pattern: f($A)}",
        "rules/two.yml": "language: py\nrule: {kind: call}\n---\nlanguage: py\nrule: {kind: integer}",
        "a.py": CALL,
    },
    "hidden and ignored files": {
        "rules/.r.yml": rule(),
        "rules/.old/q.yml": rule(name="q"),
        "rules/.ignore": "draft.yml",
        "rules/draft.yml": rule(name="draft"),
        "rules/LOUD.YML": rule(name="loud"),
        ".ignore": "gen/\n*_pb.py\n!.kept/",
        "sub/.ignore": "!b_pb.py\n/c.py",
        **dict.fromkeys([".a.py", ".py", ".hidden/a.py", ".kept/a.py", "a.PY", "gen/a.py", "a_pb.py"], CALL),
        **dict.fromkeys(["sub/a_pb.py", "sub/b_pb.py", "sub/c.py", "sub/d/c.py"], CALL),
    },
    "rule folders": {
        "sgconfig.yml": "ruleDirs: [./a b/, .rules, one.txt]",
        "a b/r.yml": rule(),
        ".rules/q.yml": rule(name="q"),
        "one.txt": rule(name="one"),
        "a.py": CALL,
    },
    "the other name of the configuration": {
        "sgconfig.yml": None,
        "sgconfig.yaml": CONFIG,
        "rules/r.yml": rule(),
        "a.py": CALL,
    },
    "encodings": {
        "rules/é.yml": "\ufeff" + rule("message: é $A").replace("\n", "\r\n"),
        "mark é.py": "\ufefff(1)\nf(2)",
        "crlf.py": "x\r\nf([1,\r\n  2])\r\n",
        "wide.py": "'é😀'; f('😀')",
    },
    "messages": {
        "rules/r.yml": rule(
            "message: '$A|$$$B|$$A|$B|$$$A|$Z|$a|$_|$$$|$T|$Ax|$A_|$1|$ $$$$B|$U'\n"
            "transform:\n  T: {substring: {source: $A, startChar: 1}}\n  U: replace($$$B, replace=b, by=c)",
            match="{pattern: 'f($A, $$$B)'}",
        )
        + rule('message: "a\\n  b $A"', name="q"),
        "a.py": "'é'; f(abc, b,  2)\nif x:\n    f([1,\n      2], b,\n      3)\n"
        "    f([1,\n      2,\n  3])\nf(a,)",
    },
    "constraints and local utilities of one name": {
        "rules/r.yml": rule("constraints: {A: {kind: integer}}")
        + rule("utils: {u: {kind: integer}}", name="p", match="{matches: u}")
        + rule("utils: {u: {kind: string}}", name="q", match="{matches: u}")
        + rule(name="nth", match="{kind: identifier, nthChild: {position: 2, reverse: true}}")
        + rule(name="context", match="{pattern: {context: 'g(a=$V)', selector: keyword_argument}}")
        + rule(name="either", match="{any: [{pattern: absent()}, {kind: comment}]}"),
        "a.py": "def g():\n  f(1)\n  f('a')\nh(a=b) # c",
        "b.py": "def g():\n  f(1)\n",
    },
    "global utilities": {
        **WITH_UTILS,
        "utils/number.yml": rule(
            name="number", match="{any: [{kind: integer}, {kind: list, has: {matches: number}}]}"
        ),
        "utils/call.yml": rule(
            "constraints: {A: {matches: number}}\nutils: {u: {pattern: f($A)}}",
            name="call",
            match="{matches: u}",
        ),
        "rules/r.yml": rule("message: not captured $A", match="{matches: call}")
        + rule("message: $A", name="apart", match="{pattern: 'g($A, $B)', has: {stopBy: end, matches: call}}")
        + rule(name="negated", match="{kind: call, not: {matches: call}}")
        + rule("utils: {call: {kind: string}}", name="shadowed", match="{matches: call}")
        + rule(name="plain", match="{matches: number}"),
        "a.py": "g('é😀', f([[2]]))\nf(a)",
        "b.py": "f(a)",
    },
    "language globs": {
        "sgconfig.yml": CONFIG
        + "languageGlobs: {tsx: ['*.ts'], html: ['*.vue'], Python: [SConstruct, 'bin/*', '**/q.x']}",
        "rules/r.yml": "".join(rule(name=name, language=name) for name in ("js", "ts", "tsx", "py")),
        "a.vue": "<script>f(1)</script>",
        **dict.fromkeys(["a.ts", "a.mts", "d/SConstruct", "bin/x", "d/q.x"], CALL),
    },
    "HTML": {
        "rules/r.yml": "".join(rule("message: $A", name=name, language=name) for name in ("js", "ts", "py"))
        + rule(name="css", language="css", match="{kind: declaration}")
        + rule(name="html", language="html", match="{kind: attribute}")
        + rule(name="whole", language="js", match="{kind: program}"),
        "a.html": "<p>é</p><script>f(1)\n// ast-grep-ignore\nf(2)</script>\n"
        "<script lang='ts'>f(3)</script>"
        "<style>a{b:c}</style>\n<script type=module>f(4)</script><a onclick='f(6)'>"
        "<script lang=python>f(7)</script>"
        "<style lang=scss>a{d:e}</style>\n<!-- ast-grep-ignore -->\n<script>f(9)</script>"
        "<script src=a></script>",
        "a.md": "```js\nf(1)\n```\n",
    },
    "a pattern whose keywords have another case": {
        "rules/r.yml": rule(language="php", match="{pattern: 'echo $A;'}"),
        "a.php": "<?php ECHO 1; echo 2;",
        "b.php": "<?php ECHO 1;",
    },
    "a file too long for the command": {
        "rules/r.yml": rule(language="json", match="{kind: number}"),
        "long.json": "1" + (" " * 15 + "\n") * 210_000,
        "wide.json": "1" + " " * 3_100_000,
    },
}

COMMENTS = [
    *(
        "// " + text
        for text in ("ast-grep-ignore", "- ast-grep-ignore", "see ast-grep-ignore", "ast-grep-ignore why")
    ),
    *(
        "// ast-grep-ignore" + ids
        for ids in (":", ":r", " : r", ": z r", ": z why, r", ": r -- why", ": r, q", ": r.")
    ),
    "/* ast-grep-ignore: r */",
    "/* ast-grep-ignore: r*/",
    "/*\n * ast-grep-ignore\n */",
    "'ast-grep-ignore'",
]
PLACES = [
    "@\nf(1)\nf(2)",
    "@\n\nf(1)\nf(2) // ast-grep-ignore: r",
    "@\r\n  \r\nf(1)\r\n",
    "\n@\n\nf(1)",
    "@\n// more\nf(1)",
    "@",
    "f(1); @\n\nf(2)",
    "g(f(1),\n  f(2)); @\nf(3)",
    "if (f(1)) { @\n  f(2)\n} @\nf(3)",
    "x\n@\ng(\nf(1))",
    "x\n@\nf(1); // ast-grep-ignore: q",
]

DELEGATED = {
    "injections": {
        "sgconfig.yml": CONFIG
        + "languageInjections: [{hostLanguage: js, rule: {pattern: 'css`$CONTENT`'}, injected: css}]",
        "rules/r.yml": rule("severity: error", language="css", match="{kind: declaration}"),
        "-a é.js": "css`a { b: c }`",
        ".hidden/a.js": "css`a { b: c }`",
    },
    "rewriters": {
        "rules/r.yml": rule(
            "message: $T\nrewriters: [{id: w, rule: {kind: integer}, fix: Z}]\n"
            "transform: {T: {rewrite: {source: $A, rewriters: [w]}}}"
        ),
        "a.py": CALL,
    },
    "utility arguments": {
        **WITH_UTILS,
        "utils/u.yml": rule("arguments: [X]", name="u", match="{kind: call, has: {stopBy: end, matches: X}}"),
        "rules/r.yml": rule(match="{matches: {u: {X: {kind: integer}}}}"),
        "a.py": "f(1)\nf(a)",
    },
    "a recursive utility with captures": {
        **WITH_UTILS,
        "utils/u.yml": rule(name="u", match="{any: [{pattern: f($A)}, {kind: list, has: {matches: u}}]}"),
        "rules/r.yml": rule(match="{matches: u}"),
        "a.py": "[[f(1)]]",
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_in_process(root, monkeypatch, name):
    monkeypatch.setenv("PATH", "")
    (root / "sgconfig.yml").touch()
    assert_agreement(root, PROJECTS[name])


@pytest.mark.parametrize("name", DELEGATED)
def test_through_the_projects_command(root, name):
    (root / ".venv/bin").mkdir(parents=True)
    (root / ".venv/bin/ast-grep").symlink_to(COMMAND)
    assert_agreement(root, DELEGATED[name])


def test_ignore_comments(root):
    files = {
        f"{i}-{j}.js": place.replace("@", text)
        for i, place in enumerate(PLACES)
        for j, text in enumerate(COMMENTS)
    }
    assert_agreement(root, {"rules/r.yml": rule(language="js") + rule(name="q", language="js"), **files})


def test_files_and_ignores(root):
    globs = [
        "a.py",
        "*.py",
        "src/*.py",
        "./src/**",
        "src",
        "src/",
        "**/a.py",
        "src/**/*.py",
        "{src,lib}/a.py",
    ]
    globs += [
        "src/?.py",
        "src/[!a].py",
        "src/[a-c].py",
        "**",
        "src/**a.py",
        "/a.py",
        "!a.py",
        "**/d/**",
        r"\[x\].py",
    ]
    entries = [f"'{glob}'" for glob in globs] + ["{glob: A.py, caseInsensitive: true}", ""]
    rules = [
        rule(f"{key}: [{entry}]", name=f"{key}{i}")
        for key in ("files", "ignores")
        for i, entry in enumerate(entries)
    ]
    files = dict.fromkeys(["a.py", "[x].py", "src/a.py", "src/b.py", "src/d/a.py", "lib/a.py"], CALL)
    assert_agreement(root, {"rules/r.yml": "".join(rules), **files})


def test_language_names_and_extensions(root):
    rules = "".join(rule(name=name, language=name.upper(), match="{kind: ERROR}") for name in BY_NAME)
    suffixes = [*BY_EXTENSION, "pyw", "vue", "jsonc", "less", "toml"]
    assert_agreement(root, {"rules/r.yml": rules, **{f"a.{s}": '}) \x01 <<< ]] {{ (( "\0' for s in suffixes}})


def test_links_are_not_followed(root):
    (root / "link.py").symlink_to("a.py")
    assert_agreement(root, {"rules/r.yml": rule(), "a.py": CALL})
