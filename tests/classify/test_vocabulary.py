from bot.classify.vocabulary import UNKNOWN, Vocabulary

VOCABULARY = Vocabulary({"leak": 9, "lock": 7, "deadlock": 5, "out": 5})


def test_an_unseen_word_stands_for_its_longest_known_piece():
    unseen = VOCABULARY.encode(["fdleak", "leakage", "dbdeadlock"])
    assert unseen == VOCABULARY.encode(["leak", "leak", "deadlock"])


def test_a_short_piece_is_taken_for_chance():
    assert VOCABULARY.encode(["sprout"]) == [UNKNOWN]


def test_rows_and_counts_survive_saving():
    loaded = Vocabulary.from_text(VOCABULARY.to_text())
    assert list(loaded.counts.items()) == list(VOCABULARY.counts.items())
