import numpy as np
import pytest

from cwtloc.survey.order import order_access_points
from cwtloc.survey.survey import Survey


@pytest.mark.parametrize("order", ["sorted", "shuffled", "similarity"])
def test_ap_order_ignores_the_files_own(rooms, order):
    names = list(rooms.access_points)
    ordered = order_access_points(names, rooms, order, 0)
    assert ordered == order_access_points(names[::-1], Survey(rooms.rssi[:, ::-1], names[::-1]), order, 0)
    assert sorted(ordered) == names


def test_similarity_puts_co_heard_aps_together():
    rssi = np.array([[-50, np.nan, -55, np.nan], [np.nan, -50, np.nan, -60]])
    ordered = order_access_points(list("abcd"), Survey(rssi, "abcd"), "similarity", 0)
    assert set(ordered[:2]) in ({"a", "c"}, {"b", "d"})
