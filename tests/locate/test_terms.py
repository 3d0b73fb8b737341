import pytest

from bot.locate.query import terms_of
from bot.search.terms import Lexicon


@pytest.mark.parametrize("spelling", [b"querySet", b"QuerySets", b"query_set", b"QUERY_SET"])
def test_an_identifier_gives_its_words_and_the_whole(spelling):
    assert terms_of(spelling) == terms_of(b"queries") + terms_of(b"set") + terms_of(b"queryset")


def test_an_acronym_ends_where_the_next_word_starts():
    assert terms_of(b"HTTPServer")[:2] == terms_of(b"http") + terms_of(b"server")


@pytest.mark.parametrize("token", [b"the", b"x", b"42", b"_", b"a" * 200])
def test_noise_gives_no_term(token):
    assert terms_of(token) == ()


def test_files_and_reports_are_split_alike():
    tokens = [b"openFile", b"the", b"0x2526", "größe".encode(), b"openFile"]
    lexicon = Lexicon()
    terms, positions = lexicon.terms(lexicon.number(tokens))
    assert [tuple(terms[positions == n]) for n in range(5)] == list(map(terms_of, tokens))
