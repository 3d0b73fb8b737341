from benchmarks.service import stored
from tests.workers.kit import local_bot  # noqa: F401


def test_the_rows_that_it_piles_up_fit_the_tables(local_bot):  # noqa: F811
    [figures] = stored.milliseconds(local_bot, (50,))
    assert set(figures) == {"poll", "claim", "status"}
