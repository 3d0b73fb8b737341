import numpy as np
import pytest

from bot.locate import Locator
from bot.locate.classic import INVOCATION_WEIGHT, calibrate, length_coefficients, weighted_terms
from bot.locate.query import Query, terms_of
from bot.report import Report
from bot.text.backend import load_backend
from tests.locate.shop import CART, CURRENCY, EXPORT, MAILER, TAX, ranked


def test_nouns_count_three_times_other_words_twice_and_the_summary_double():
    query = Query(Report("The basket is slow", "The invoice is wrong."))
    counts = weighted_terms(query, query.nouns(load_backend()))
    words = b"basket", b"slow", b"invoice", b"wrong"
    assert [counts[terms_of(word)[0]] for word in words] == [6, 4, 3, 2]


def test_length_counts_from_a_half_to_one():
    coefficients = length_coefficients(np.array([0.0] + [100] * 50 + [10_000]))
    assert coefficients[0] == 0.5 < coefficients[1] < coefficients[-1] < 1


def test_only_the_full_method_reads_bodies(folder):
    report = Report("The relay refused")
    assert Locator(folder, ranker="classic").locate(report)[0].path == MAILER
    assert Locator(folder, ranker="classic-top1").locate(report)[0].score == 0


def test_comments_are_left_out(folder):
    assert Locator(folder, ranker="classic").locate(Report("pallets"))[0].score == 0


@pytest.mark.parametrize(("hit", "other"), [(CART, TAX), (TAX, CART), (EXPORT, CURRENCY)])
def test_the_hitting_file_raises_its_callers_and_callees_alone(folder, hit, other):
    revision = Locator(folder, ranker="classic").at(None)
    paths = np.array(revision.snapshot.paths)
    similarities = np.where(paths == hit, 0.9, 0.1)
    scores, _ = calibrate(similarities, list(paths).index(hit), revision)
    raised = INVOCATION_WEIGHT * 0.9 + (1 - INVOCATION_WEIGHT) * 0.1
    assert scores == pytest.approx(np.where(paths == other, raised, similarities))


def test_a_file_that_shares_no_word_is_found_through_its_caller(folder):
    locator = Locator(folder, ranker="classic-top1")
    assert ranked(locator, "Cart is broken")[:2] == [CART, TAX]
    assert locator.locate(Report("Cart is broken"))[1].reasons == (f"calls or is called by {CART}",)
