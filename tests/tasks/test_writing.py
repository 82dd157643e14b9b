import codecs
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopctl.errors import LoopctlError
from loopctl.tasks.formats import open_plan

SAVED_AS = [
    (b"", "utf-8", b""),
    (b"", "utf-8", b"\xff\xe2\x82"),
    (codecs.BOM_UTF8, "utf-8", b"\xc3"),
    (b"", "cp1252", b"\x81"),
    (b"", "utf-16-le", b""),
    (codecs.BOM_UTF16_LE, "utf-16-le", b"\x00\xd8"),
    (codecs.BOM_UTF16_BE, "utf-16-be", b""),
    (codecs.BOM_UTF32_LE, "utf-32-le", b""),
]
ROWS = st.tuples(
    st.sampled_from(
        ["- [{}] ", "  * [ {} ] ", "1.\xa0[{}]\t", "## [{}] ", "\n\n| [{}] | ", "<!-- \xe9 -->-[{}] "]
    ),
    st.sampled_from("xX ~"),
    st.sampled_from(["same", "caf\xe9 [x]", "T1 `- [x]`"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n```\n- [x] same\n```\n"]),
    st.booleans(),
)


@given(st.lists(ROWS, min_size=1, max_size=8), st.sampled_from(SAVED_AS), st.integers(0, 3))
def test_untick_changes_only_the_mark(rows, saved_as, shift):
    mark, encoding, damage = saved_as

    def saved(lines, *, unticked):
        data = mark + ("Note\n\n" * lines + "\xe9 ").encode(encoding) + damage + "\n\n".encode(encoding)
        for form, tick, title, end, chosen in rows:
            tick = " " if unticked and chosen and tick in "xX" else tick
            data += (form.format(tick) + title + end).encode(encoding)
        return data

    with tempfile.TemporaryDirectory() as folder:
        file, plan = Path(folder, "plan.md"), open_plan(Path(folder), "plan.md")
        file.write_bytes(saved(0, unticked=False))
        chosen = [task for task, row in zip(plan.read(), rows, strict=True) if row[-1]]
        file.write_bytes(saved(shift, unticked=False))
        plan.untick(chosen)
        assert file.read_bytes() == saved(shift, unticked=True)


def test_a_link_and_a_mode_stay(root, plan_of):
    plan_of("- [x] One\n", "real.md")
    (root / "real.md").chmod(0o640)
    (root / "plan.md").symlink_to("real.md")
    plan = open_plan(root, "plan.md")
    plan.untick(plan.read())
    plan.add("Two")
    assert (root / "plan.md").is_symlink()
    assert (root / "real.md").stat().st_mode & 0o777 == 0o640
    assert (root / "real.md").read_text() == "- [ ] One\n- [ ] Two\n"
    assert len(list(root.iterdir())) == 2


def test_a_task_that_is_gone_is_passed_over(root, plan_of):
    plan = plan_of("## A\n- [x] Verify\n## B\n- [x] Verify\n")
    first, second = plan.read()
    plan_of("## B\n- [x] Verify\n").untick([first])
    assert plan.read()[0].done
    plan.untick([second])
    assert not plan.read()[0].done
    (root / "plan.md").unlink()
    plan.untick([first])
    assert not list(root.iterdir())


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "\n## Optional\n- [ ] Extra",
        "\n# Future\n",
        "\n## Manual testing\n- [ ] Look\n",
        "\n## Tests first\n- [ ] Look\n",
        "\n### [ ] Heading\n",
        "\n```\ncode",
        "\n  ```\n  code\n",
        "\n<!-- note",
        " <!-- note",
        "\n\n| a | b |\n|-|-|\n| [ ] | c |",
    ],
)
def test_add_after_any_ending(root, plan_of, ending):
    plan = plan_of(text := f"## Work\n- [x] One{ending}")
    before = plan.read()
    plan.add("New -->", "Why\nand how", ["needs-info", "ui"])
    *old, new = plan.read()
    assert old == before or "code" in ending
    assert (new.title, new.is_open, new.labels, new.tests_first) == (
        "New -->",
        True,
        ("needs-info", "ui"),
        False,
    )
    assert new.detail.endswith("Why\nand how")
    assert (root / "plan.md").read_text().startswith(text)


MARKUP = st.lists(
    st.sampled_from(
        [
            *"\n\r *`|#\\\0\xe9\u2028",
            "a",
            "- [ ] b",
            "[x]",
            "```",
            "<!--",
            "-->",
            "## Optional",
            "T1 ",
            "---",
            "(c)",
        ]
    ),
    max_size=8,
).map("".join)


@given(MARKUP, MARKUP, MARKUP)
def test_any_words_make_one_open_task(start, end, detail):
    with tempfile.TemporaryDirectory() as folder:
        plan = open_plan(Path(folder), "new/plan.md")
        plan.add(f"{start}word{end}", detail, ["manual-testing"])
        plan.add("Last")
        first, last = plan.read()
        assert first.is_open
        assert "word" in first.title
        assert (first.labels, last.labels, last.is_open) == (("manual-testing",), (), True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_add_keeps_encoding_and_line_ends(root, plan_of, encoding, end):
    plan_of(f"- [x] Caf\xe9{end}".encode(encoding)).add("Th\xe9\nvert")
    assert (root / "plan.md").read_bytes() == f"- [x] Caf\xe9{end}- [ ] Th\xe9 vert{end}".encode(encoding)


@pytest.mark.parametrize(("title", "cause"), [("\u65e5\u672c", "cp1252, which has no"), (" \n", "no title")])
def test_add_refuses(root, plan_of, title, cause):
    with pytest.raises(LoopctlError, match=cause):
        plan_of(b"- [ ] Caf\xe9\n").add(title)
    assert (root / "plan.md").read_bytes() == b"- [ ] Caf\xe9\n"


def test_writers_at_once_lose_nothing(root):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: open_plan(root, "plan.md").add(f"Task {n}"), range(12)))
    assert len(open_plan(root, "plan.md").read()) == 12
