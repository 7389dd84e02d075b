import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cwtloc.research.comparison.intervals import holm, paired_difference


def runs(errors, spots):
    return [
        pd.DataFrame({"scan": range(len(spots)), "is_copy": False, "spot": spots, "visit": 0, "error_m": seed})
        for seed in errors
    ]


def test_the_p_value_is_that_of_a_paired_t_test():
    first, second = np.random.default_rng(0).normal([[5], [5.3]], 1, (2, 40))
    gap = paired_difference(runs([first], range(40)), runs([second], range(40)), "mean_error_m")
    assert gap.p == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_holm_steps_down_and_stops_at_the_first_failure():
    """Against 0.05 / 4, / 3, / 2 and / 1: the third smallest fails, and so the largest does too."""
    assert holm([0.01, 0.04, 0.03, 0.005]) == [True, False, False, True]
    assert holm([]) == []


def test_intervals_cover_a_true_tie_although_scans_of_a_place_are_alike():
    rng, spots = np.random.default_rng(0), np.repeat(np.arange(12), 40)

    def method():
        return runs(5 + rng.normal(size=12)[spots] + rng.normal(0, 0.3, (3, 480)), spots)

    verdicts = [paired_difference(method(), method(), "mean_error_m").verdict(False) for _ in range(200)]
    assert 0.9 <= verdicts.count("undecided") / 200 < 1


def test_verdicts_follow_the_sign_and_unsteady_seeds_widen_the_interval():
    spots = np.repeat(np.arange(20), 5)
    base = np.random.default_rng(0).normal(5, 0.1, (3, 100))
    better, worse = runs(base[::-1] - 1, spots), runs(base, spots)
    assert paired_difference(better, worse, "mean_error_m").verdict(higher_is_better=False) == "held"
    assert paired_difference(worse, better, "mean_error_m").verdict(higher_is_better=False) == "reversed"
    lucky = runs(base - np.array([[3], [0], [0]]), spots)
    assert paired_difference(lucky, worse, "mean_error_m").verdict(higher_is_better=False) == "undecided"


def test_with_equal_places_it_is_the_paired_t_interval_of_their_means():
    spots, (first, second) = np.repeat(np.arange(10), 7), np.random.default_rng(0).gamma(3, size=(2, 70))
    gap = paired_difference(runs([first], spots), runs([second], spots), "mean_error_m")
    expected = stats.ttest_rel(*(each.reshape(10, 7).mean(axis=1) for each in (first, second))).confidence_interval()
    assert (gap.low, gap.high, gap.clusters, gap.unit) == (*map(pytest.approx, expected), 10, "places")


def test_folds_whose_trainings_differ_by_luck_do_not_make_a_tie_look_decided():
    rng, spots, folds = np.random.default_rng(0), np.tile(np.repeat(np.arange(15), 6), 5), np.repeat(np.arange(5), 90)

    def method():
        return [runs([5 + rng.normal(size=5)[folds] + rng.normal(size=450)], spots)[0].assign(training=folds)]

    verdicts = [paired_difference(method(), method(), "mean_error_m").verdict(False) for _ in range(100)]
    assert 0.88 <= verdicts.count("undecided") / 100 < 1


def rooms_right(right, rooms=4):
    spots = np.repeat(np.arange(rooms), len(right) // rooms)
    return [runs([0], spots)[0].assign(true_room="a", room=np.where(right, "a", "b"))]


def test_four_rooms_in_one_visit_can_tell_60_from_99_percent():
    scans = np.arange(500)
    gap = paired_difference(rooms_right(scans >= 197), rooms_right(scans % 83 > 0), "room_accuracy")
    assert (gap.verdict(True), gap.unit) == ("reversed", "blocks of consecutive scans")


def test_an_interval_of_accuracy_stays_within_100_points():
    rng = np.random.default_rng(0)
    for scans in (1, 2, 3, 8):
        for _ in range(10):
            first, second = (rooms_right(rng.random(scans) < 0.5, 1) for _ in range(2))
            gap = paired_difference(first, second, "room_accuracy")
            assert -1 <= gap.low <= gap.mean <= gap.high <= 1


def test_other_scans_of_the_same_places_are_paired_by_place():
    rng, spots = np.random.default_rng(0), np.repeat(np.arange(12), 20)
    first, second = (runs([10.0 * spots + shift + rng.normal(size=240)], spots)[0] for shift in (0, 1))
    gap = paired_difference([first], [second.assign(scan=second["scan"] + 240)], "mean_error_m")
    assert -1.4 < gap.low < gap.high < -0.6
