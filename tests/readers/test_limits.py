"""The stated limits, and that a file past them is refused before it is parsed."""

import json
import zipfile

import pytest

from cwtloc import read
from cwtloc.errors import UserError
from cwtloc.readers import limits

TABLE = "room,AP1,AP2\na,-50,\nb,-61,-70\nc,,-80\n"


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_SCANS", 2), ("MAX_ACCESS_POINTS", 1), ("MAX_READINGS", 3), ("MAX_FILE_BYTES", 10)]
)
def test_limits(saved, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match="limit of"):
        read(saved(TABLE))


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 10**6)
    with pytest.raises(UserError, match="unpacks to"):
        read(tmp_path / "big.xlsx")


def test_a_header_of_thousands_of_macs(saved):
    names = [number.to_bytes(6).hex(":") for number in range(2**40, 2**40 + 8000)]
    survey = read(saved(f"room,{','.join(names)}\n" + f"den{',-50' * len(names)}\n" * 2))
    assert survey.access_points == tuple(names)


LINES = {
    "wide": ("room,AP1,AP2\n", lambda row: f"den,-5{row % 10},-60\n", "MAX_SCANS"),
    "JSON": ("", lambda row: json.dumps({"room": "den", "wifi": {"AP1": -50 - row % 10}}) + "\n", "MAX_SCANS"),
    "long": ("scan,bssid,rssi\n", lambda row: f"{row // 10},AP{row % 10},-50\n", "MAX_READINGS"),
}


@pytest.mark.parametrize("layout", LINES)
def test_a_long_files_lines_are_counted_before_they_are_parsed(saved, monkeypatch, layout):
    header, line, limit = LINES[layout]
    monkeypatch.setattr("cwtloc.readers.content.SAMPLE_CHARACTERS", 5000)
    monkeypatch.setattr(limits, "MAX_SCANS", 3000)
    monkeypatch.setattr(limits, limit, 3000)
    lines = list(map(line, range(3000)))
    assert len(read(saved(header + "".join(lines) + ",,\n" * 500 * (layout == "wide")))) == (
        300 if layout == "long" else 3000
    )
    assert len(read(saved(header + "".join(lines)))) == (300 if layout == "long" else 3000)
    # Parsing would stumble over the middle of this one.
    with pytest.raises(UserError, match="limit of"):
        read(saved(header + "".join([*lines[:1000], *[lines[0].replace("-5", '"')] * 1001, *lines[:1000]])))
