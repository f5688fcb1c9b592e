"""One format for money, in the terminal and the console."""

import re

import pytest

from reconciler.text import dollars
from tests.support.project import REPOSITORY


@pytest.mark.parametrize(
    ("amount", "shown"),
    [
        (0, "$0"),
        (5, "$5"),
        (1234.5, "$1,234.50"),
        (12.345678, "$12.35"),
        (0.412345, "$0.41"),
        (0.09999, "$0.10"),
        (0.018, "$0.018"),
        (0.004216, "$0.0042"),
        (0.00004, "<$0.0001"),
    ],
)
def test_an_amount(amount, shown):
    assert dollars(amount) == shown


def test_a_limit_or_a_price_is_not_rounded():
    assert [dollars(amount, exact=True) for amount in (3.125, 0.00004, 5)] == ["$3.125", "$0.00004", "$5"]


def test_nothing_else_formats_money():
    files = [*REPOSITORY.glob("reconciler/**/*.py"), *REPOSITORY.glob("reconciler/server/templates/*")]
    own_format = re.compile(r"\$\{[^{}]+:,?\.\df\}|\$\{\{ |\$%\.\df")
    assert [file.name for file in files if own_format.search(file.read_text())] == []
