import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from loopctl.workspace.inotify import Inotify, Touch

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")


@pytest.fixture
def watching(tmp_path):
    (folder := tmp_path / "watched").mkdir()
    with closing(Inotify()) as inotify:
        inotify.watch(str(folder), "src/")
        yield inotify, folder


@on_linux
def test_each_touch_is_told_once(watching):
    inotify, folder = watching
    inotify.watch(str(folder / "missing"), "src/missing/")
    (folder / "inner").mkdir()
    (folder / "inner").rmdir()
    assert inotify.touches() == [Touch("src/", "inner", True, True), Touch("src/", "inner", True, False)]
    assert inotify.touches() == []


@on_linux
def test_the_end_of_a_watched_folder_leaves_the_answer_unknown(watching):
    inotify, folder = watching
    folder.rmdir()
    assert inotify.touches() is None


@on_linux
def test_a_full_queue_leaves_the_answer_unknown(watching):
    inotify, folder = watching
    if (room := int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())) > 100_000:
        pytest.skip("the queue is too long to fill")
    for number in range(room + 1):
        (folder / "ab"[number % 2]).touch()
    assert (inotify.touches(), inotify.touches()) == (None, [])


def test_elsewhere_the_answer_is_unknown_and_the_library_is_not_loaded():
    code = """if True:
        import sys
        sys.platform, sys.modules["inotify_simple"] = "darwin", None
        from loopctl.workspace.inotify import Inotify
        inotify = Inotify()
        inotify.watch(".", "")
        assert inotify.touches() is None"""
    subprocess.run([sys.executable, "-c", code], check=True)
