"""Counts what nights contain.

python -m tests.delivery.nights.census 0-999    what those seeds' scripts hold; plays nothing
python -m tests.delivery.nights.census FILE     what came about in nights played with LOOPCTL_NIGHTS_LOG=FILE
"""

import collections
import json
import sys
from pathlib import Path

from tests.delivery.nights.script import script_of, seeds_in


def record(log, night, breaches):
    """Appends one line for a night that was played."""
    facts = night.happened | {f"last exit code {run.code}" for run in night.runs[-1:]}
    facts |= {f"breach of {invariant}" for invariant, _ in breaches}
    with Path(log).open("a") as file:
        file.write(
            json.dumps({"seed": night.script.seed, "facts": sorted(facts), "breaches": breaches}) + "\n"
        )


def main(source):
    if Path(source).is_file():
        nights = [json.loads(line)["facts"] for line in Path(source).read_text().splitlines()]
    else:
        nights = [script_of(seed).features() for seed in seeds_in(source)]
    print(f"{len(nights):5}  nights")
    for fact, count in sorted(collections.Counter(fact for night in nights for fact in night).items()):
        print(f"{count:5}  {fact}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
