"""A state folder or a project that cannot be used."""

import os
import shutil
import stat
import subprocess

import pytest

from tests.support.faults import RIGHT, answer_of, begin, finish, judged, spawn_hook
from tests.support.sandbox import told, wait_for


def stop(box, *prefix):
    return answer_of(spawn_hook(box, "turn", "Stop", prefix=prefix, last_assistant_message="Done."))


def test_a_full_disk_lets_the_session_stop_and_loses_nothing(project):
    """A limit on the size of files stands in for the disk, and cuts a write short as one does."""
    journal = begin(project)
    project.stop()
    project.write({"a.ts": RIGHT, "b.ts": RIGHT})
    for blocks in (0, journal.stat().st_size // 512 + 1):
        answer = stop(project, "/bin/sh", "-c", f'ulimit -f {blocks} && exec "$@"', "sh")
        assert ("COMPLETE" in answer["systemMessage"], told(answer)) == (False, "")
        assert project.status()["iteration"] == 1
        project.loopctl("resume", CLAUDE_CODE_SESSION_ID="first").check_returncode()
    finish(project, journal)


def test_a_read_only_state_folder_is_a_clear_error(project):
    # Root ignores permissions, except in a user namespace that maps nobody.
    prefix = ["unshare", "--user"] if os.geteuid() == 0 else []
    if prefix and (not shutil.which("unshare") or subprocess.run([*prefix, "true"], check=False).returncode):
        pytest.skip("root cannot give up its rights here")
    journal = begin(project)
    project.stop()
    project.run("chmod", "-R", "a-w", project.state)
    answer = stop(project, *prefix)
    project.run("chmod", "-R", "u+w", project.state)
    assert ("Permission denied" in answer["systemMessage"], told(answer)) == (True, "")
    assert judged(journal) == [1]
    finish(project, journal)


@pytest.mark.parametrize("name", ["state.json", "../../latest"])
@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "lo', b"\0\xff" * 100])
def test_a_damaged_file_that_the_journal_can_replace_costs_nothing(name, damage, project):
    journal = begin(project)
    project.stop()
    (journal.parent / name).write_bytes(damage)
    assert "Iteration: 2/" in project.stop()["systemMessage"]
    finish(project, journal)


def test_a_damaged_journal_is_named_and_kept_and_stops_no_new_loop(project):
    journal = begin(project)
    with journal.open("ab") as file:
        file.write(b"\0\0\0 no record\n")
    damaged = journal.read_bytes()
    answer = project.stop()
    assert ("journal.jsonl is damaged" in answer["systemMessage"], told(answer)) == (True, "")
    wait_for(lambda: not project.processes(), 10)
    assert journal.read_bytes() == damaged
    journal.parent.rename(project.base / "kept")
    finish(project, begin(project))


@pytest.mark.parametrize("is_moved", [True, False])
def test_a_project_that_goes_away_ends_in_a_clear_error(is_moved, project):
    journal = begin(project)
    project.stop()
    project.root.rename(project.base / "moved") if is_moved else shutil.rmtree(project.root)
    answer = stop(project)
    assert ("Reason (error)" in answer["systemMessage"], told(answer)) == (True, "")
    assert "is gone" in answer["systemMessage"]
    wait_for(lambda: not project.processes(), 10)
    assert (judged(journal), list(project.state.glob("active/*"))) == ([1], [])


def test_the_state_and_the_socket_are_for_their_owner_only(project):
    project.state.mkdir(mode=0o755)
    begin(project)
    private = [*project.state.iterdir(), *project.state.glob("projects/*/daemon.sock")]
    assert {path.name for path in private} >= {"active", "projects", "daemon.sock"}
    assert [path.name for path in private if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
