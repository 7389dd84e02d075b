"""One survey in many layouts reads back the same, and no mutation of a sample ends in a traceback."""

import json
import random
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cwtloc import read
from cwtloc.errors import UserError
from cwtloc.files import csv_text
from tests.readers import test_exports as exports
from tests.readers import test_formats as formats
from tests.readers import test_plans as plans
from tests.readers import test_reading as reading

MACS = [f"aa:bb:cc:dd:ee:0{number}" for number in (1, 2, 3)]
START_S = 1_800_000_000
# From Unix seconds to a cell. Among them are times of twelve digits, as many as a MAC has.
TIMES = [
    *(lambda time, places=places: f"{time:.{places}f}" for places in range(5)),
    *(lambda time, zeros=zeros: f"{time:.0f}{'0' * zeros}" for zeros in (3, 6, 9)),
    *(
        lambda time, form=form: pd.Timestamp(time, unit="s").strftime(form)
        for form in (
            "%Y-%m-%d %H:%M",
            "%Y-%m-%dT%H:%M:%SZ",
            "%d.%m.%Y %H:%M",
            "%m/%d/%Y %I:%M %p",
            "%Y%m%d%H%M",
            "%Y%m%d_%H%M%S",
        )
    ),
]
AWKWARD = [
    "007",
    "NA",
    "Küche",
    "=1+1",
    "-1",
    "a,b",
    "a;b",
    '5" door',
    "1.10",
    "nan",
    "会议室",
    "room",
    "cafe 0123 beef",
]
rooms = (
    st.sampled_from(AWKWARD)
    | st.text("abcdef0123456789", min_size=1, max_size=24).map("r{}".format)
    | st.sampled_from(["facade123456", "123456789012"])
)
scans = st.lists(
    st.tuples(
        rooms, st.integers(0, 999), st.lists(st.none() | st.integers(-95, -20), min_size=3, max_size=3).filter(any)
    ),
    min_size=1,
    max_size=40,
)


@st.composite
def surveys(draw):
    """Labels as cells, the same labels as they should be read, and the readings."""
    rows, places = draw(scans), draw(st.integers(0, 11))
    axes, origin = draw(
        st.sampled_from(
            [
                (["x", "y"], (0, 0)),
                (["x", "y"], (512345, -73)),
                (["lon", "lat"], (-122, 37)),
                (["lon", "lat"], (-73, -45)),
            ]
        )
    )
    step = 10.0 ** -draw(st.integers(5, 9)) if "lon" in axes else 1.37
    cells = pd.DataFrame([room for room, _, _ in rows], columns=["room"])
    for axis, start in zip(axes, origin, strict=True):
        cells[axis] = [f"{start + step * offset:.{places}f}" for _, offset, _ in rows]
    times_s = START_S + 60.0 * np.arange(len(rows))
    cells["time"] = list(map(draw(st.sampled_from(TIMES)), times_s))
    labels = pd.DataFrame(
        {"room": cells["room"], "x": cells[axes[0]].map(float), "y": cells[axes[1]].map(float), "time": times_s}
    )
    return cells, labels, pd.DataFrame([readings for _, _, readings in rows], columns=MACS, dtype=float)


def laid_out(cells, rssi, layout):
    heard = [row.dropna().astype(int).to_dict() for _, row in rssi.iterrows()]
    if layout == "lists":
        return cells.assign(
            heard=[
                str(
                    [
                        {"bssid": mac, "ssid": "n-42-x", "rssi": row[mac]}
                        for mac in [*row, "00:00:00:00:00:00"]
                        if mac in row
                    ]
                )
                for row in heard
            ]
        )
    if layout == "pairs":
        pairs = [
            {
                f"{key}{n}": value
                for n, pair in enumerate(row.items())
                for key, value in zip(("mac", "rssi"), pair, strict=True)
            }
            for row in heard
        ]
        return cells.join(pd.DataFrame(pairs))
    if layout == "long":
        return (
            cells.join(rssi)
            .melt(cells.columns, var_name="BSSID", value_name="RSSI", ignore_index=False)
            .dropna()
            .sort_index(kind="stable")
        )
    return cells.join(rssi.fillna(layout))


def write_table(table, path):
    if path.suffix == ".parquet":
        table.to_parquet(path, index=False)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (table.columns, *table.astype(object).where(table.notna(), None).to_numpy()):
            book.active.append(list(row))
        for cell in (cell for row in book.active for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
        book.save(path)
    elif path.suffix == ".csv":
        path.write_text(csv_text(table), "utf-8")
    else:
        table.to_csv(path, sep="\t" if path.suffix == ".tsv" else ";", decimal=",", index=False)


def assert_reads_back(path, labels, rssi):
    survey = read(path, unit=None if labels["x"].abs().max() > 70 else "m")
    np.testing.assert_array_equal(survey.readings(MACS), rssi)
    assert set(survey.access_points) <= set(MACS)
    assert survey.labels[labels.columns].to_dict("list") == labels.to_dict("list")


@settings(max_examples=300)
@given(
    surveys(),
    st.sampled_from([".csv", ".tsv", ".txt", ".xlsx", ".parquet"]),
    st.sampled_from(["long", "lists", "pairs", np.nan, 100, 0, -100, -110]),
    st.randoms(),
)
def test_any_table_reads_back_the_same(tmp_path, monkeypatch, survey, suffix, layout, random):
    cells, labels, rssi = survey
    monkeypatch.setattr("cwtloc.readers.formats.delimited.BLOCK_CHARACTERS", random.choice([1, 200, 10**6]))
    spellings = [
        str.lower,
        str.upper,
        lambda mac: mac.replace(":", "-"),
        *[lambda mac: mac.replace(":", "")] * (layout != "lists"),
    ]
    table = laid_out(cells, rssi.rename(columns=lambda mac: random.choice(spellings)(mac)), layout)
    write_table(table[random.sample(list(table), table.shape[1])], tmp_path / f"survey{suffix}")
    assert_reads_back(tmp_path / f"survey{suffix}", labels, rssi)


@settings(max_examples=100)
@given(surveys(), st.sampled_from(["map", "list", "flat"]), st.booleans())
def test_any_json_reads_back_the_same(tmp_path, survey, shape, as_lines):
    cells, labels, rssi = survey
    heard = [row.dropna().to_dict() for _, row in rssi.iterrows()]
    shaped = {"map": lambda row: {"wifi": row}, "list": lambda row: {"aps": formats.listing(row)}, "flat": dict}[shape]
    records = [own | shaped(row) for own, row in zip(cells.to_dict("records"), heard, strict=True)]
    (tmp_path / "survey").write_text("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records, indent=1))
    assert_reads_back(tmp_path / "survey", labels, rssi)


@given(surveys(), st.booleans(), st.randoms())
def test_readings_in_any_order_make_the_same_scans(survey, is_numbered, random):
    cells, labels, rssi = survey
    table = laid_out(cells.assign(scan=cells.index % 3) if is_numbered else cells, rssi, "long")
    if is_numbered:  # the numbers start again each hour, and each reading has its own time
        table["time"] = START_S + 3600 * (table.index // 3) + [random.random() for _ in table.index]
    read_back = read(table.sample(frac=1, random_state=random.randrange(100)), unit="m")
    found = sorted(zip(read_back.labels["x"], map(str, read_back.readings(MACS).tolist()), strict=True))
    assert found == sorted(zip(labels["x"], map(str, rssi.to_numpy().tolist()), strict=True))


SAMPLES = [
    *reading.VARIANTS.values(),
    *exports.OUTPUTS.values(),
    *exports.ANYPLACE.values(),
    *(exports.WIGLE, exports.NEOSTUMBLER, exports.NETWORK_SURVEY, exports.GEOSUBMIT, exports.FIND, exports.AIRODUMP),
    *(exports.AIRODUMP_LOG, formats.TRACE, "time,AP1\n2026-02-03 10:00,-51\n1-01-03 10:24,-52\n"),
    *(json.dumps(shape) for shape in formats.SHAPES.values()),
    *(content for content, *_ in plans.REFUSED if isinstance(content, str)),
]
TOKENS = [
    *',;\t "\n\r\0-:.{}[]#%',
    "",
    "null",
    "NaN",
    "1e999",
    "-0",
    "9" * 30,
    "\ufeff",
    "é",
    MACS[0],
    "time",
    "x",
    "rssi",
    "true",
]
OPTIONS = [
    {},
    {},
    {"no_header": True},
    {"bluetooth": True, "gps": True},
    {"strengths": "percent"},
    {"window": 2},
    {"exclude": "a*"},
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 1, 1, 3, 20, 200])
        piece = text[start:end]
        if rng.random() < 0.3 and piece:
            text = text.replace(piece, rng.choice(TOKENS))
        else:
            text = text[:start] + rng.choice([rng.choice(TOKENS), piece * 2, ""]) + text[end:]
    return text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_a_mutated_sample_is_a_survey_or_a_refusal(saved, seed):
    rng, surveys = random.Random(seed), 0
    for text in SAMPLES * 2:
        with suppress(UserError):
            survey = read(saved(mutated(text, rng)), **rng.choice(OPTIONS))
            assert -130 <= survey.heard.dbm.min() <= survey.heard.dbm.max() <= 0
            assert not np.isinf(survey.labels.filter(["x", "y", "time"]).to_numpy(float)).any()
            surveys += 1
    assert 0.1 < surveys / len(SAMPLES) / 2 < 0.9, "the mutations must leave both outcomes common"
