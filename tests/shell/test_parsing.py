import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopctl.shell.parsing import parse


def commands(line):
    return [" ".join(command.argv) for command in parse(line).commands if command.words]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a && b | c > f || ! d & e", ["a", "b", "c", "d", "e"]),
        ("echo 'rm x; y' \"&& z\" # w", ["echo rm x; y && z"]),
        ('é "é $(b `c`) é" <(d)', ["c", "b `c`", "d", "é é $(b `c`) é <(d)"]),
        ("f() { a; }; (b; c); for x in $(d); do e; done", ["a", "b", "c", "d", "e"]),
        ("if a; then b; else c; fi; case x in y) d;; esac; [[ $(e) ]]", ["a", "b", "c", "d", "e"]),
        ("r\\\nm \\\n x > o y", ["rm x y"]),
        ("bash -euo pipefail -lc 'a; sh -c \"b 1\"'; eval c 2", ["a", "b 1", "c 2"]),
        ("bash -n -c a; bash script.sh -c", ["bash -n -c a", "bash script.sh -c"]),
        ("sudo -u me env A=1 nice -n 5 timeout -s KILL 10 /bin/rm x", ["rm x"]),
        ("uv run --with x python3.12 -W error -m pytest -m slow", ["pytest -m slow"]),
        ("python x.py -m y; command -v rm; uv sync", ["python x.py -m y", "command -v rm", "uv sync"]),
        ("npx -y tsc -p .; pnpm --filter a exec jest; poetry run mypy", ["tsc -p .", "jest", "mypy"]),
        ("ls | xargs -I {} -n1 rm {}", ["ls", "rm {}"]),
        ("find . -exec rm {} \\;", ["find . -exec rm {} ;", "rm {}"]),
        ("cat <<E; a\nrm x\nE\nb", ["cat", "a", "b"]),
        ("python - <<E 2>&1 | tail\nx\nE\n", ["python -", "tail"]),
        ("cat <<E\n$(a) `b` \\$(c)\nE\ncat <<'E'\n$(d)\nE", ["b", "a", "cat", "cat"]),
        ("bash <<E\na\nE\nsh <<< 'b'", ["a", "b"]),
        ("echo $((1 << 2))\na", ["echo $((1 << 2))", "a"]),
    ],
)
def test_the_commands_that_run(line, expected):
    assert commands(line) == expected
    assert parse(line).understood


def test_operators_and_surroundings():
    a, b, c, d, e = parse("a | b || ! c\nif d; then (e); fi &").commands
    assert [(x.before, x.after) for x in (a, b, c)] == [("", "|"), ("|", "||"), ("||", ";")]
    assert (b.piped_from, c.negated, e.after) == ((a,), True, "&")
    assert (d.within, e.within) == (("branch", "condition"), ("branch", "subshell"))


def test_assignments_redirections_and_wrappers():
    _, command = parse("x && A=1 env -C sub B=$y cat > 'o p' 2>&1 <<-E\n\tone\n\tE").commands
    assert [(a.name, a.values[0].text, a.values[0].known) for a in command.assignments] == [
        ("A", "1", True),
        ("B", "$y", False),
    ]
    assert [r.target.text for r in command.redirections if r.writes] == ["o p"]
    assert command.document.text == "one\n"
    assert [(w.name, w.folder.text) for w in command.wrappers] == [("env", "sub")]


def test_a_here_string_after_another_redirection():
    [command] = parse("cat > f <<< 'a b'").commands
    assert (command.argv, command.document.text) == (("cat",), "a b")


@pytest.mark.parametrize("line", ['echo "unclosed', "$(" * 3000 + "a" + ")" * 3000, "eval " * 50 + "a"])
def test_what_cannot_be_followed_is_marked(line):
    assert not parse(line).understood


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), max_size=5))
def test_quoted_words_come_back(words):
    [command] = parse(shlex.join(["program", *words])).commands
    assert list(command.argv[1:]) == words


@given(st.lists(st.sampled_from([*"<>|&;()$`'\"\\{}=\n é\0\ud800", "<<", "E", "eval ", "sh -c ", "for "])))
def test_no_text_raises(pieces):
    assert isinstance(parse("".join(pieces)).commands, tuple)
