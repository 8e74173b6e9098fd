"""Numbers read as people write them."""

import math

import pytest

from ulastudy.common.wording import decimals, interval, number, span, whole
from ulastudy.report.places import case_in_words


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (1e-6, "10⁻⁶"),
        (2e4, "2·10⁴"),
        (-2.346e-12, "−2.35·10⁻¹²"),
        (0.001, "0.001"),
        (0.00099996, "0.001"),
        (1234.5, "1230"),
        (9999.7, "10⁴"),
        (-0.0, "0"),
        (math.inf, "∞"),
    ],
)
def test_a_number(value, written):
    assert number(value) == written


def test_counts_keep_every_digit():
    assert (whole(4096), whole(2**20)) == ("4096", "1,048,576")


def test_a_range_or_an_interval_that_rounds_to_a_point_is_that_point():
    assert (span([2.0001, 2.0002]), span([3e5, 0.5])) == ("2", "0.5 to 3·10⁵")
    assert interval({"x": 0.5, "x_low": 0.499, "x_high": 0.501}, "x") == "0.50"
    assert interval({"x": -0.001, "x_low": -0.02, "x_high": 0.02}, "x") == "0.00 [−0.02, 0.02]"
    assert decimals(3e9) == "3·10⁹"


def test_a_name_that_looks_like_a_number_stays_as_it_is():
    assert case_in_words("target=1e-06, d=1024, epsilon=1e-06") == "1e-06, d = 1024, ε = 10⁻⁶"
