"""The two public sites that have fixed receivers, as packets."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cwtloc.datasets import small
from cwtloc.server.live.receivers.collecting import Collector

FILTER_S, REPORT_S, REPORTED_MOVE_M = 15, 5, 0.5  # ESPresense's defaults


@dataclass(frozen=True)
class Site:
    """`packets` are as `small.bogazici_packets` gives. `receivers` has positions, and `size` the plan's, as x + i·y."""

    name: str
    packets: pd.DataFrame
    receivers: pd.Series
    size: complex

    def room_at(self, positions: np.ndarray) -> np.ndarray:
        """Neither site names rooms, so each is the area that lies nearest to a receiver."""
        return self.receivers.index.to_numpy()[np.abs(positions[:, None] - self.receivers.to_numpy()).argmin(axis=1)]

    def runs(self, part: str) -> list[pd.DataFrame]:
        """The packets of each walk, or of each stay at a point."""
        packets = self.packets[self.packets["part"] == part].sort_values(["visit", "time"])
        starts = (packets["time"].diff() > FILTER_S) | (packets["visit"] != packets["visit"].shift())
        return [run for _, run in packets.groupby(starts.cumsum().to_numpy())]


def warsaw_flat() -> Site:
    survey = small.warsaw_flat()
    table = survey.labels.join(pd.DataFrame(survey.rssi, columns=[f"r{name[-1]}" for name in survey.access_points]))
    packets = table.melt(list(survey.labels), var_name="receiver", value_name="dbm").dropna()
    files = replace(small.WARSAW_FLAT, members=r"anchors\.csv|layout\.csv", members_sha256="").read()
    anchors, walls = pd.read_csv(files["anchors.csv"]), pd.read_csv(files["layout.csv"])
    receivers = pd.Series((anchors["x"] + 1j * anchors["y"]).to_numpy(), [f"r{number}" for number in anchors["id"]])
    return Site(survey.name, packets, receivers, complex(*walls.max()))


def bogazici() -> Site:
    files = replace(small.BOGAZICI, members=r"tetam\.dev|tetam\.par").read()
    dongles = json.loads(files["tetam.dev"].readline().removeprefix(b"Dongles:"))
    names = {address: name for address, (_, _, name) in dongles.items()}
    receivers = pd.Series({name: complex(*position[:2]) for position, _, name in dongles.values()})
    packets = small.bogazici_packets()
    size = complex(*json.load(files["tetam.par"])["limits"][2:])
    return Site("bogazici", packets.assign(receiver=packets["receiver"].map(names)), receivers, size)


def as_espresense(run: pd.DataFrame) -> pd.DataFrame:
    """A simulation of its boards: each reports a moving mean every few seconds, and sooner after a move."""
    reports = []
    for number, (_, own) in enumerate(run.groupby("receiver")):
        means = own["dbm"].set_axis(pd.to_datetime(own["time"], unit="s")).rolling(f"{FILTER_S}s").mean().to_numpy()
        due_s, reported_m, is_sent = own["time"].iloc[0] + number % REPORT_S, np.nan, []
        for time_s, distance_m in zip(own["time"], 10 ** ((-59 - means) / 27), strict=True):
            has_moved = abs(distance_m - reported_m) >= REPORTED_MOVE_M and time_s >= due_s - REPORT_S + 1
            is_sent.append(time_s >= due_s or has_moved)
            due_s, reported_m = (time_s + REPORT_S, distance_m) if is_sent[-1] else (due_s, reported_m)
        reports.append(own.assign(dbm=means)[is_sent])
    return pd.concat(reports).sort_values("time")


def by_second(run: pd.DataFrame, sent: pd.DataFrame) -> list[tuple[float, complex, pd.DataFrame]]:
    """For each second of a run: its end, where the device was then, and the packets that were sent in it."""
    ends_s = np.arange(run["time"].min() + 1, run["time"].max())
    truths = np.interp(ends_s, run["time"], run["x"] + 1j * run["y"])
    edges = sent["time"].searchsorted([-np.inf, *ends_s])
    return [(ends_s[at], truths[at], sent.iloc[edges[at] : edges[at + 1]]) for at in range(len(ends_s))]


def scans_of(site: Site, run: pd.DataFrame, sent: pd.DataFrame, lasts_s: float, lag_s: float = 0) -> pd.DataFrame:
    """The scans that the server makes of a run: a column for each receiver, `time`, and the `truth` `lag_s` ago."""
    collector, rows = Collector(), []
    for end_s, _, packets in by_second(run, sent):
        for receiver, dbm, time_s in zip(packets["receiver"], packets["dbm"], packets["time"], strict=True):
            collector.add("tag", receiver, dbm, time_s, lasts_s)
        rows += [{"time": end_s, **heard} for _, heard in collector.scans(end_s, list(site.receivers.index))]
    scans = pd.DataFrame(rows, columns=["time", *site.receivers.index])
    return scans.assign(truth=np.interp(scans["time"].astype(float) - lag_s, run["time"], run["x"] + 1j * run["y"]))
