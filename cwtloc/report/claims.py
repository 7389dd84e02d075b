"""The paper's claims, each tested on every pair of methods that differ only in what it is about."""

import copy
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cwtloc.errors import UserError
from cwtloc.evaluation.intervals import Difference
from cwtloc.runs.comparison import Case, Pool, format_score


def kind(pool: Pool, *path: str) -> str:
    """The class or function behind one of a method's settings, such as `CNN` for `model`."""
    node: Any = pool.record.method.settings
    for key in path:
        node = (node or {}).get(key)
    return (node or {}).get("_target_", "").rpartition(".")[2]


@dataclass(frozen=True)
class Claim:
    """`first` beats `second`. `varied` lists the settings in which the two may differ."""

    title: str
    first: Callable[[Pool], bool]
    second: Callable[[Pool], bool]
    varied: tuple[str, ...]

    def pairs(self, case: Case) -> Iterator[tuple[Pool, Pool]]:
        pools = sorted(case.pools, key=lambda pool: pool.name)
        for first, second in itertools.product(filter(self.first, pools), filter(self.second, pools)):
            if first.code == second.code and self._rest(first) == self._rest(second):
                yield first, second

    def _rest(self, pool: Pool) -> dict[str, Any]:
        settings = copy.deepcopy(pool.record.method.settings)
        settings["wavelet"] = settings["features"].pop("wavelet", None)
        return {key: value for key, value in settings.items() if key not in self.varied}


def _is(path: str, *kinds: str) -> Callable[[Pool], bool]:
    return lambda pool: kind(pool, *path.split(".")) in kinds


def _pairing(model: str, features: str) -> Callable[[Pool], bool]:
    return lambda pool: (kind(pool, "model"), kind(pool, "features")) == (model, features)


CLAIMS = (
    Claim("Noise helps", _is("augment", "GaussianNoise"), _is("augment", "NoCopies"), ("augment",)),
    Claim("Morse beats Morlet", _is("features.wavelet", "morse"), _is("features.wavelet", "morlet"), ("wavelet",)),
    Claim(
        "CNN beats ANN, as paired in the paper",
        _pairing("CNN", "Scalogram"),
        _pairing("ANN", "PSD"),
        ("model", "features"),
    ),
    Claim("CNN beats ANN, on the same feature", _is("model", "CNN"), _is("model", "ANN"), ("model",)),
    Claim("CWT beats FFT", _is("features", "PaddedScalogram"), _is("features", "PaddedFFT"), ("features", "wavelet")),
    Claim(
        "CWT beats raw RSSI",
        _is("features", "Scalogram", "PSD", "WaveletChannels"),
        _is("features", "RawSignal"),
        ("features", "wavelet"),
    ),
)


@dataclass(frozen=True)
class Finding:
    """One comparison of two methods on one case."""

    claim: str
    case: Case
    first: Pool
    second: Pool
    difference: Difference

    @property
    def network(self) -> str:
        return " and ".join(dict.fromkeys(kind(pool, "model") for pool in (self.first, self.second)))

    @property
    def verdict(self) -> str:
        return self.difference.verdict(self.case.higher_is_better)

    @property
    def interval(self) -> str:
        gap, metric = self.difference, self.case.metric
        mean, low, high = (
            format_score(value, metric, "+").replace("-", "−") for value in (gap.mean, gap.low, gap.high)
        )
        return f"{mean.lstrip('+')}{' m' if metric.endswith('_m') else ''} [{low}, {high}]"


def check_claims(cases: list[Case]) -> list[Finding]:
    return [
        Finding(claim.title, case, first, second, case.difference(first, second))
        for claim in CLAIMS
        for case in cases
        for first, second in claim.pairs(case)
    ]


def compare(cases: list[Case], first: str, second: str) -> list[Finding]:
    """Two methods, by name, on every case that has both."""
    names = sorted({pool.name for case in cases for pool in case.pools})
    wanted = [_full_name(name, names) for name in (first, second)]
    findings = []
    for case in cases:
        pools = {pool.name: pool for pool in case.pools}
        if set(wanted) <= pools.keys():
            pair = pools[wanted[0]], pools[wanted[1]]
            findings.append(Finding(f"{wanted[0]} beats {wanted[1]}", case, *pair, case.difference(*pair)))
    if not findings:
        raise UserError(
            f"{wanted[0]} and {wanted[1]} were never tested on the same scans: "
            "run both with the same data, task and split."
        )
    return findings


def _full_name(name: str, names: list[str]) -> str:
    matches = [name] if name in names else [full for full in names if name in full]
    if len(matches) != 1:
        problem = "fits several methods" if matches else "names no method here"
        raise UserError(f"{name!r} {problem}: choose from {', '.join((matches or names)[:40])}.")
    return matches[0]
