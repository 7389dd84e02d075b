"""The figures that the paper reports on its own, private survey. They are shown, never matched."""

from cwtloc.research.comparison.cases import Case
from cwtloc.research.comparison.pool import Pool

# Accuracy in percent, by task and preset, from the paper's sections 6.1, 6.2 and 7.
ACCURACY = {
    "room": {
        **{"A": 97.3, "A_plain": 92.73, "B": 89.1, "B_plain": 89.1, "C": 70.6, "C_plain": 88.2},
        **{"D": 58.8, "D_plain": 58.8, "E": 95.7, "F": 94.55, "G": 87.3},
    },
    "point": {"A": 94.93, "A_plain": 94.8, "C": 60.6},
}
# Table 2: data set, then training and test sizes for rooms and for points.
SIZES = (
    ("images, plain", (170, 55), (2250, 750)),
    ("images, with noise", (340, 110), (4500, 1500)),
    ("PSD, plain", (169, 34), (2250, 450)),
    ("PSD, with noise", (338, 68), (4500, 900)),
)


def published_accuracy(case: Case, pool: Pool) -> float | None:
    return ACCURACY.get(case.task, {}).get(pool.preset or "")
