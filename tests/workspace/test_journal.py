import json
from dataclasses import replace

import pytest

from loopctl.errors import LoopctlError
from loopctl.loop.transitions import end
from loopctl.model.loop import Owner
from loopctl.workspace.journal import Journal
from tests.support.judging import Game, error, errors


def owned(loop, **fields):
    return replace(loop, host=loop.host.but(owner=Owner(session="s", **fields)))


@pytest.fixture
def history(tmp_path):
    """Each state of a loop, as it was appended."""
    game = Game([error(), error(path="caf\udce9.py")], task="a\r\n\x00 é 🙂")
    states = [game.loop, owned(game.loop, turn="t")]
    game.play(errors("other"))
    states.append(owned(game.loop))
    game.play([])
    states.append(game.loop)
    journal = Journal(tmp_path)
    for state in states:
        journal.append("step", state)
    return states


@pytest.mark.parametrize("damage", [None, b"", b'{"version": 1, "jour', b"[]", b'{"version": 1}'])
def test_the_state_file_is_only_a_short_cut(damage, history, tmp_path):
    assert Journal(tmp_path).load() == history[-1]
    state = tmp_path / "state.json"
    state.unlink() if damage is None else state.write_bytes(damage)
    assert Journal(tmp_path).load() == history[-1]


def test_a_journal_cut_anywhere_loses_only_the_step_under_way(history, tmp_path):
    file = tmp_path / "journal.jsonl"
    whole = file.read_bytes()
    for length in range(whole.index(b"\n") + 1, len(whole), 37):
        file.write_bytes(whole[:length])
        (tmp_path / "state.json").unlink()
        journal = Journal(tmp_path)
        assert journal.load() == history[whole[:length].count(b"\n") - 1]
        journal.append("step", history[-1])
        assert Journal(tmp_path).load() == history[-1]
        assert len(list(journal.events())) == whole[:length].count(b"\n") + 1


def test_a_reader_catches_up_with_another_writer(history, tmp_path):
    reader, writer = Journal(tmp_path), Journal(tmp_path)
    reader.load()
    writer.append("step", end(writer.load(), "error", "changed", 0))
    assert reader.load().status.reason == "changed"


def test_bookkeeping_is_read_from_the_journal_until_the_next_event(tmp_path):
    journal, loop, state = Journal(tmp_path), Game([error()]).loop, tmp_path / "state.json"
    journal.append("step", loop)
    earlier = state.read_bytes()
    journal.append("stock", loop := owned(loop, turn="t"))
    assert (state.read_bytes(), Journal(tmp_path).load()) == (earlier, loop)
    journal.append("stock", end(loop, "error", "switched", 0))
    assert json.loads(state.read_bytes())["loop"]["reason"] == "switched"


def test_a_line_holds_only_what_changed(history, tmp_path):
    assert list(list(Journal(tmp_path).events())[1]["patch"]) == ["owner"]


@pytest.mark.parametrize(
    ("line", "remedy"), [("nonsense", "Move"), (json.dumps({"version": 2, "patch": {}}), "Upgrade")]
)
def test_a_line_that_cannot_be_read_is_an_error_with_a_remedy(line, remedy, history, tmp_path):
    with (tmp_path / "journal.jsonl").open("a") as file:
        print(line, file=file)
    with pytest.raises(LoopctlError, match=remedy):
        Journal(tmp_path).load()
