"""Inputs far beyond the usual."""

import json

from loopctl.messages.feedback import SIZE_LIMIT
from tests.support.faults import WRONG, begin, finish
from tests.support.sandbox import BAD, DONE, GOOD, told, wait_for


def test_a_source_file_of_100_mb_is_refused_by_name(box):
    box.commit({"a.py": BAD})
    begin(box)
    assert "huge.py" in box.edit({"huge.py": "x = 1\n" * 17_000_000, "a.py": GOOD})
    assert "Not measured: huge.py is too large" in box.stop(DONE)["systemMessage"]
    assert "Reason (error)" in box.stop(DONE)["systemMessage"]
    wait_for(lambda: not box.processes(), 10)
    assert "--exclude" in box.loopctl("start-loop", "-t", "Go.", "--zero-errors").stderr
    assert box.loopctl("check", "--exclude", "huge.py").returncode == 0


def test_a_transcript_of_200_mb_still_gives_its_last_response(project):
    journal = begin(project)
    transcript = project.base / "transcript.jsonl"

    def line(text):
        return (
            json.dumps(
                {"type": "assistant", "message": {"id": "m", "content": [{"type": "text", "text": text}]}}
            )
            + "\n"
        )

    with transcript.open("w") as file:
        file.writelines([line("word " * 2000)] * 20_000)
        file.writelines([line('<loopctl:blocked reason="Which one?" />'), line("Bye.")])
    assert "Which one?" in project.stop("Bye.", transcript_path=str(transcript))["systemMessage"]
    project.loopctl("resume").check_returncode()
    finish(project, journal)


def test_fifty_thousand_findings_are_counted_and_the_agent_gets_a_few(project):
    errors = "".join(WRONG.replace(" n:", f" n{at}:") for at in range(100))
    names = [f"many/f{number}.ts" for number in range(500)]
    project.write(dict.fromkeys(names, errors))
    journal = begin(project)
    mended = errors.replace('"1"', "1")
    assert "Fixed (100):" in project.edit({names[0]: mended})
    answer = project.stop()
    assert "Current: 49902 error(s)" in answer["systemMessage"]
    assert len(told(answer)) < SIZE_LIMIT
    project.write(dict.fromkeys(names, mended))
    finish(project, journal)


def test_a_test_command_that_prints_without_end_is_a_clear_error(project):
    journal = begin(project, "--test-command", "if [ -e loud ]; then yes; fi", "--command-timeout", "5s")
    project.write({"loud": ""})
    assert "Not measured" in project.stop(DONE)["systemMessage"]
    assert "--command-timeout" in project.stop(DONE)["systemMessage"]
    assert (project.ending(), journal.stat().st_size < 100_000) == (("error", 2), True)
    wait_for(lambda: not project.processes(), 10)


def test_link_loops_are_not_followed(box):
    box.commit({"a.py": BAD, "inner/b.py": GOOD})
    begin(box)
    for name, target in (("inner/up", ".."), ("one", "two"), ("two", "one"), ("self.py", "self.py")):
        (box.root / name).symlink_to(target)
    assert "Fixed (1)" in box.edit({"a.py": GOOD})
    assert "COMPLETE" in box.stop()["systemMessage"]
