import re

import pytest

from loopctl.source.globs import AST_GREP, FNMATCH, PYRIGHT, SHELL

DIALECTS = {"shell": SHELL, "fnmatch": FNMATCH, "pyright": PYRIGHT, "ast-grep": AST_GREP}


@pytest.mark.parametrize(
    ("glob", "path", "matching"),
    [
        ("/*.py", "/a.py", "shell fnmatch pyright ast-grep"),
        ("/*.py", "/a/b.py", "fnmatch ast-grep"),
        ("/a?b", "/a/b", "ast-grep"),
        ("/**/b", "/b", "shell fnmatch pyright ast-grep"),
        ("/a**b", "/a/b", "shell fnmatch ast-grep"),
        ("/a/**", "/a", "pyright"),
        ("/a.{js,ts}", "/a.ts", "shell fnmatch ast-grep"),
        ("/+(a|b).js", "/ab.js", "shell fnmatch"),
        ("/[!a]", "/b", "shell fnmatch ast-grep"),
        ("/[id]", "/[id]", "pyright"),
        ("/\\*", "/*", "ast-grep"),
        ("/a,b|c", "/a,b|c", "shell fnmatch pyright ast-grep"),
    ],
)
def test_where_the_dialects_differ(glob, path, matching):
    found = [name for name, dialect in DIALECTS.items() if re.fullmatch(dialect.translate(glob), path)]
    assert found == matching.split()


@pytest.mark.parametrize("glob", ["a}", "a["])
def test_an_unpaired_bracket_is_an_error_only_to_ast_grep(glob):
    assert re.fullmatch(SHELL.translate(glob), glob)
    with pytest.raises(re.error):
        re.compile(AST_GREP.translate(glob))
