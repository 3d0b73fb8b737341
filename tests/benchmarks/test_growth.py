import pytest

from benchmarks.interfaces.bench import Cost, Series

SIZES = (1, 100, 1_000)


def series(amount, **options):
    costs = [Cost(0, amount(size), amount(size)) for size in SIZES]
    return Series("", "", "", SIZES, costs, **options)


def test_a_line_is_as_predicted_and_a_square_shows_behind_a_slow_start():
    assert series(lambda n: 1 + n / 100).cpu_growth() == pytest.approx(1)
    assert series(lambda n: 1 + n * n / 100_000).cpu_growth() > 4


def test_the_memory_of_what_is_streamed_may_not_grow_at_all():
    assert series(lambda n: 100 + n).memory_growth() == pytest.approx(1)
    assert series(lambda n: 100 + n, is_streamed=True).memory_growth() > 5
