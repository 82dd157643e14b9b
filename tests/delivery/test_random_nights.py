"""Random nights on real git: nobody's work is lost, no secret leaks, and exit code 0 means delivered.

LOOPCTL_NIGHTS chooses the seeds, as in `0-999` or `7,12`. `nights/census.py` counts what they contain.
"""

import contextlib
import os

import pytest

from tests.delivery.nights import census
from tests.delivery.nights.invariants import breaches_after_a_run, breaches_in_the_morning
from tests.delivery.nights.playing import Night
from tests.delivery.nights.script import script_of, seeds_in

# Chosen so that their scripts together hold nearly every feature.
USUAL_SEEDS = "0,15,31,70,390,411,670,967"


def first_breaches(night):
    for _ in night.play():
        if breaches := breaches_after_a_run(night):
            return breaches
    return breaches_in_the_morning(night)


@pytest.mark.parametrize("seed", seeds_in(os.environ.get("LOOPCTL_NIGHTS") or USUAL_SEEDS))
def test_a_random_night_harms_nobody_and_delivers(seed, box):
    night = Night(box, script_of(seed))
    breaches = [("playing", "the night could not be played to its end")]
    try:
        with contextlib.closing(night.stage):
            breaches = first_breaches(night)
    except Exception as error:
        error.add_note(f"LOOPCTL_NIGHTS={seed}\n\n{night.story()}")
        raise
    finally:
        if log := os.environ.get("LOOPCTL_NIGHTS_LOG"):
            census.record(log, night, breaches)
    if breaches:
        listed = "\n".join(f"{invariant}: {breach}" for invariant, breach in breaches)
        pytest.fail(f"LOOPCTL_NIGHTS={seed}\n{listed}\n\n{night.story()}", pytrace=False)
