"""The paper's claims, each tested on every pair of methods that differ only in what it is about."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.findings import Finding, corrected
from cwtloc.research.comparison.names import parse_name
from cwtloc.research.comparison.pool import Pool

PAPERS_STEPS = "paper's steps"


def setting(pool: Pool, *path: str) -> Any:
    node: Any = pool.record.method.settings
    for key in path:
        node = (node or {}).get(key)
    return node


def kind(pool: Pool, *path: str) -> str:
    """The class or function behind one of a method's settings, such as `CNN` for `model`."""
    return (setting(pool, *path, "_target_") or "").rpartition(".")[2]


def network_of(finding: Finding) -> str:
    return " and ".join(dict.fromkeys(kind(pool, "model") for pool in (finding.first, finding.second)))


def training_of(pool: Pool) -> str:
    """How a network's training was meant to end. Whether it did is told by `Pool.marks`."""
    if pool.record.method.choices.get("training") == "paper":
        return PAPERS_STEPS
    return "early stopping" if pool.record.method.choices.get("training") == "early_stopping" else "other"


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
            if first.has_code_of(second) and (self._rest(first) == self._rest(second) or self._tuned(first, second)):
                yield first, second

    def _rest(self, pool: Pool) -> dict[str, Any]:
        features = dict(setting(pool, "features") or {})
        settings = pool.record.method.settings | {"wavelet": features.pop("wavelet", None), "features": features}
        return {key: value for key, value in settings.items() if key not in self.varied}

    def _tuned(self, *pools: Pool) -> bool:
        """Whether they are tuned presets of the same kinds otherwise. Each then competes at its own best."""
        (first, changes), (second, other_changes) = (parse_name(pool.record.method.name) for pool in pools)
        paths = (["model"], ["features"], ["features", "wavelet"], ["augment"])
        alike = all(len({kind(pool, *path) for pool in pools}) == 1 for path in paths if path[-1] not in self.varied)
        return alike and changes == other_changes and "_tuned" in first and "_tuned" in second


def _is(path: str, *kinds: str) -> Callable[[Pool], bool]:
    return lambda pool: kind(pool, *path.split(".")) in kinds


def _pairing(model: str, features: str) -> Callable[[Pool], bool]:
    return lambda pool: (kind(pool, "model"), kind(pool, "features")) == (model, features)


CLAIMS = (
    Claim("Noise helps", _is("augment", "GaussianNoise"), _is("augment", ""), ("augment",)),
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


def check_claims(cases: list[Case]) -> list[Finding]:
    """Each claim's comparisons, on all the surveys, are one family."""
    families = (
        [Finding(claim.title, case, *pair, case.difference(*pair)) for case in cases for pair in claim.pairs(case)]
        for claim in CLAIMS
    )
    return [finding for family in families for finding in corrected(family)]
