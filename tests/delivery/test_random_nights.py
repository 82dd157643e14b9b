"""Random nights on real git: nobody's work is lost, no secret leaks, and exit code 0 means delivered.

LOOPCTL_NIGHTS chooses the seeds, as in `0-999` or `7,12`, and LOOPCTL_JOB_NIGHTS those of the nights with
several jobs. `nights/census.py` counts what they contain.
"""

import contextlib
import os

import pytest

from tests.delivery.nights import census, invariants
from tests.delivery.nights.jobs import invariants as jobs_invariants
from tests.delivery.nights.jobs import script as jobs_script
from tests.delivery.nights.jobs.playing import JobsNight
from tests.delivery.nights.jobs.windows import WINDOWS
from tests.delivery.nights.playing import Night
from tests.delivery.nights.script import script_of, seeds_in

# Chosen so that their scripts together hold nearly every feature.
USUAL_SEEDS = "0,15,31,70,390,411,670,967"
# Between them, these have a conflict, a failed combination, a refusal, a held landing and a parked task.
USUAL_JOB_SEEDS = "3,4,6"


def seeds(variable, usual):
    is_chosen = any(map(os.environ.get, ("LOOPCTL_NIGHTS", "LOOPCTL_JOB_NIGHTS")))
    chosen = os.environ.get(variable) if is_chosen else usual
    return seeds_in(chosen) if chosen else []


def first_breaches(night, rules):
    for _ in night.play():
        if breaches := rules.breaches_after_a_run(night):
            return breaches
    return rules.breaches_in_the_morning(night)


def play(night, rules, name):
    breaches = [("playing", "the night could not be played to its end")]
    try:
        with contextlib.closing(night.stage):
            breaches = first_breaches(night, rules)
    except Exception as error:
        error.add_note(f"{name}\n\n{night.story()}")
        raise
    finally:
        if log := os.environ.get("LOOPCTL_NIGHTS_LOG"):
            census.record(log, night, breaches)
    if breaches:
        listed = "\n".join(f"{invariant}: {breach}" for invariant, breach in breaches)
        pytest.fail(f"{name}\n{listed}\n\n{night.story()}", pytrace=False)


@pytest.mark.parametrize("seed", seeds("LOOPCTL_NIGHTS", USUAL_SEEDS))
def test_a_random_night_harms_nobody_and_delivers(seed, box):
    play(Night(box, script_of(seed)), invariants, f"LOOPCTL_NIGHTS={seed}")


@pytest.mark.parametrize("seed", seeds("LOOPCTL_JOB_NIGHTS", USUAL_JOB_SEEDS))
def test_a_random_night_of_jobs_lands_each_task_once(seed, box):
    play(JobsNight(box, jobs_script.script_of(seed)), jobs_invariants, f"LOOPCTL_JOB_NIGHTS={seed}")


@pytest.mark.parametrize("name", WINDOWS)
def test_jobs_are_stopped_in_the_narrowest_windows(name, box):
    play(night := JobsNight(box, WINDOWS[name]), jobs_invariants, name)
    assert not night.stops_left, night.story()
