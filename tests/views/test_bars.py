from hypothesis import given
from hypothesis import strategies as st

from loopctl.views.bars import chart, meter, sparkline, squeeze
from loopctl.views.report.excerpts import fair_share

SCORES = st.lists(st.none() | st.integers(0, 60_000), min_size=1, max_size=300)


def test_a_chart_shows_a_small_score_a_zero_and_a_gap_as_different_things():
    assert chart([100, 1, None, 0], 21, 2) == [
        "100 ┤███",
        "    │███ ▁▁▁ ???",
        "  0 └────────────────",
        "     0           3",
    ]
    assert sparkline([100, 1, None, 0], 10) == "█▁?_"


@given(SCORES, st.integers(20, 110))
def test_a_chart_fits_and_squeezing_keeps_the_ends_and_the_worst(scores, width):
    assert max(map(len, chart(scores, width, 4))) <= width
    kept = squeeze(scores, width)
    assert (kept[0], kept[-1]) == (scores[0], scores[-1])
    assert max(filter(None, kept), default=0) == max(filter(None, scores), default=0)


def test_a_meter_is_empty_only_at_nothing_and_full_only_at_its_limit():
    assert [meter(used, 100, 4) for used in (0, 1, 99, 100, 130)] == ["····", "■···", "■■■·", "■■■■", "■■■■"]


@given(st.lists(st.integers(0, 1000), min_size=1), st.integers(0, 5000))
def test_a_fair_share_fits_and_a_larger_one_would_not(sizes, room):
    share = fair_share(sizes, room)
    assert sum(min(size, share) for size in sizes) <= room
    assert share >= max(sizes) or sum(min(size, share + 1) for size in sizes) > room
