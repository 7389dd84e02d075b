"""The sparse survey, against dense NumPy."""

import hashlib
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cwtloc.survey import health
from cwtloc.survey.readings import Readings
from cwtloc.survey.scan import fresh_readings
from cwtloc.survey.splits import SplitRule
from cwtloc.survey.survey import Survey, merge
from cwtloc.survey.unsettled import unsettled_access_points
from tests.helpers import heard

same = np.testing.assert_array_equal


@pytest.fixture(params=range(20))
def rng(request):
    return np.random.default_rng(request.param)


def table(rng):
    shape = rng.integers(0, 9, 2)
    return np.where(rng.random(shape) < rng.random(), rng.integers(-95, -20, shape), np.nan)


def survey_of(rssi, **labels):
    names = [f"AP{column}" for column in range(rssi.shape[1])]
    return Survey(rssi, names, pd.DataFrame(labels, index=range(len(rssi))))


def test_readings_do_what_a_table_does(rng):
    rssi = table(rng)
    readings, groups = Readings.from_dense(rssi), rng.integers(0, 3, len(rssi))
    same(readings.counts(), np.isfinite(rssi).sum(axis=1))
    for rows in (rng.permutation(len(rssi)).repeat(2), groups == 0, slice(1, 5), slice(None, None, -2)):
        same(readings.take(rows).dense(), rssi[rows])
    same(readings.keep(readings.dbm > -60).dense(), np.where(rssi > -60, rssi, np.nan))
    for group, total in enumerate(readings.totals(groups, readings.dbm).toarray()):
        same(total, np.nansum(rssi[groups == group], axis=0))


def test_entries_in_any_order_keep_the_strongest_with_its_age(rng):
    scans, columns, dbm = rng.integers(0, 5, 30), rng.integers(0, 4, 30), -rng.uniform(20, 90, 30).astype(np.float32)
    expected = np.full((6, 4), np.nan, np.float32)
    np.fmax.at(expected, (scans, columns), dbm)
    readings = Readings.from_entries(scans, columns, dbm, (6, 4), ages_s=-dbm)
    same(readings.dense(), expected)
    same(readings.ages_s, -readings.dbm)


def test_aps_are_matched_by_identifier(rng):
    first, second = survey_of(table(rng)), survey_of(table(rng))
    second = replace(second, access_points=second.access_points[::-1])
    names = [f"AP{column}" for column in rng.permutation(10)[:6]]
    tables = [pd.DataFrame(each.rssi, columns=each.access_points).reindex(columns=names) for each in (first, second)]
    matched = merge([first, second]).heard_of(names)
    same(matched.dense(), np.concatenate(tables))
    same(matched.columns, Readings.from_dense(matched.dense()).columns)
    same(second.readings(names, slice(2, 4)), tables[1][2:4])


def test_a_survey_and_its_single_scans_agree_on_what_is_fresh(rng):
    survey = survey_of(table(rng))
    assert survey.fresh(4) is survey
    ages = rng.choice([0.1, 1.3, 4.1, 5.3, 30, np.nan], (len(survey), survey.heard.width))
    survey = replace(survey, heard=replace(survey.heard, ages_s=ages[np.isfinite(survey.rssi)]))
    for row, own in enumerate(ages):
        expected = fresh_readings(heard(survey, row), dict(zip(survey.access_points, own, strict=True)), 4)
        assert heard(survey.fresh(4), row) == expected


def test_the_digest_is_that_of_the_full_table(rng, monkeypatch):
    monkeypatch.setattr("cwtloc.survey.survey.CELLS_PER_CHUNK", 20)
    rssi = table(rng).astype(np.float32)
    survey = survey_of(rssi, time=np.arange(len(rssi)))
    head = repr((list(survey.access_points), False, survey.labels.to_csv(index=False, lineterminator="\n")))
    expected = hashlib.sha256(head.encode() + np.nan_to_num(rssi, nan=1).tobytes()).hexdigest()[:16]
    turned = replace(survey, rssi=rssi[:, ::-1], access_points=survey.access_points[::-1])
    assert survey.digest() == turned.digest() == survey.take(np.arange(len(rssi))).digest() == expected


def test_ages_count_in_the_digest(rooms):
    aged = [replace(rooms, heard=replace(rooms.heard, ages_s=np.full_like(rooms.heard.dbm, age))) for age in (1, 2)]
    assert len({survey.digest() for survey in (rooms, *aged)}) == 3


def test_the_full_table_can_be_replaced_but_not_edited(rooms):
    same(replace(rooms, rssi=rooms.rssi - 1).rssi, rooms.rssi - 1)
    with pytest.raises(ValueError, match="read-only"):
        rooms.rssi[0] = -50
    with pytest.raises(ValueError, match="shape"):
        replace(rooms, rssi=rooms.rssi[:, 1:])


def test_memory_follows_the_readings():
    rng, scans, width = np.random.default_rng(0), np.arange(5000), 50_000  # 1 GB as a table
    readings = Readings.from_entries(
        scans.repeat(10), rng.integers(0, width, 50_000), rng.uniform(-90, -30, 50_000), (5000, width)
    )
    labels = pd.DataFrame({"room": scans % 20, "x": scans, "y": 0, "visit": scans // 5})
    tracemalloc.start()
    survey = Survey(readings, map(str, range(width)), labels)
    survey = merge([survey.take(scans < 100), replace(survey, labels=labels.assign(device="a"))])
    for work in (Survey.digest, health.duplicates, health.alike_rooms, health.wandering_access_points):
        work(survey)
    unsettled_access_points(survey, survey.spots())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


def test_a_subset_keeps_its_visits():
    """One walk of three hours, and another a day later. Leaving out an hour does not make a third."""
    minutes = np.r_[np.arange(180), 1440 + np.arange(10)]
    rssi = np.random.default_rng(0).uniform(-90, -40, (190, 3))
    survey = survey_of(rssi, time=1.7e9 + 60 * minutes, room=list("ab") * 95)
    subset = survey.take((minutes < 60) | (minutes >= 120))
    assert np.bincount(subset.visits()).tolist() == [120, 10]
    walk = replace(subset, labels=subset.labels.assign(note=1)).take(np.arange(120))
    assert SplitRule().validation(walk, "room").optimistic
    assert np.bincount(merge([walk, survey.take(minutes > 1000), walk]).visits()).tolist() == [240, 10]


def test_official_test_scans_do_not_join_training_visits():
    survey = survey_of(np.full((3, 1), -50), time=[0, 1500, 3000], part=["train", "test", "train"])
    assert survey.take(np.array([0, 2])).visits().tolist() == [0, 1]
