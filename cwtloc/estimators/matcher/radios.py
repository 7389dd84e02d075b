"""Radios: APs that are one transmitter under several names, such as a router and its guest network."""

import numpy as np
from scipy import sparse

from cwtloc.survey.readings import Readings

FLOOR_DBM, SPAN_DB = -105.0, 60.0
READINGS_PER_AP = 150  # enough to tell twins by, so larger surveys are sampled
FEWEST_TOGETHER = 8
RADIANS_PER_DB = 0.35
AGREEMENT = 0.86  # the mean cosine of two APs' differences, when those spread by 1.5 dB
STEADINESS = 0.8  # two APs that hardly vary agree by chance


def strength_of(dbm: np.ndarray) -> np.ndarray:
    """From dBm to the matcher's unit, in which 0 is unheard and 1 is −45 dBm."""
    return np.maximum(dbm - FLOOR_DBM, 1) / np.float32(SPAN_DB)


def _matrix(heard: Readings, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, heard.columns, heard.starts), shape=(len(heard), heard.width))


def find_radios(heard: Readings) -> np.ndarray:
    """(access_points,) the radio of each AP. Twins are heard together, at the same strength."""
    heard = heard.take(slice(None, None, max(1, len(heard.dbm) // (READINGS_PER_AP * heard.width))))
    counts = np.bincount(heard.columns, minlength=heard.width)
    present = _matrix(heard, np.ones(len(heard.dbm), np.float32))
    together = sparse.triu(present.T @ present, k=1, format="coo")
    first, second = together.coords
    often = together.data >= np.maximum(FEWEST_TOGETHER, np.maximum(counts[first], counts[second]) / 2)
    first, second, scans = first[often], second[often], together.data[often]
    leaders = np.arange(heard.width)
    if len(first):
        # With each reading as a phase, one product sums the cosine of every pair's differences.
        phases = _matrix(heard, np.exp(1j * RADIANS_PER_DB * heard.dbm).astype(np.complex64))
        agreement = (phases.conj().T @ phases).tocsr()[first, second].real / scans
        varies = np.abs(phases.sum(axis=0)) < STEADINESS * counts
        twins = np.flatnonzero((agreement > AGREEMENT) & varies[first] & varies[second])
        leads = np.zeros(heard.width, bool)
        # Each joins one leader directly, so that a chain of near neighbours does not become one radio.
        for pair in twins[np.argsort(-agreement[twins] * scans[twins], kind="stable")]:
            one, other = (second[pair], first[pair]) if leads[second[pair]] else (first[pair], second[pair])
            if leaders[one] == one and leaders[other] == other and not leads[other]:
                leaders[other], leads[one] = one, True
    return np.unique(leaders, return_inverse=True)[1]


def radio_strengths(heard: Readings, radio_of_ap: np.ndarray, radios: int) -> sparse.csr_array:
    """(scans, radios) the mean strength of each radio's heard APs."""
    # Strengths are the real part and counts the imaginary one, so that one pass sums both.
    entries = (strength_of(heard.dbm) + np.complex64(1j), radio_of_ap[heard.columns].astype(np.int32), heard.starts)
    sums = sparse.csr_array(entries, shape=(len(heard), radios), copy=True)
    sums.sum_duplicates()
    return sparse.csr_array((sums.data.real / sums.data.imag, sums.indices, sums.indptr), shape=sums.shape)
