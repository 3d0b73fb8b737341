import shutil
import socket

import pytest

from bot.errors import ConfigError
from bot.text.backend import load_backend
from tests.text.tiny_stanza import stanza_models  # noqa: F401


@pytest.fixture(scope="module")
def backend(stanza_models):  # noqa: F811
    return load_backend("stanza", stanza_models)


def test_stanza_tokenizes_tags_and_lemmatizes(backend):
    [words] = backend.tag(["The pool never closes the sockets."])
    assert [word.lemma for word in words] == ["the", "pool", "never", "close", "the", "socket", "."]
    assert [word.text for word in words if word.is_noun] == ["pool", "sockets"]


def test_both_backends_give_the_same_lemmas_for_words_they_know(backend):
    texts = [
        "The cache does not free entries.",
        "It throws OutOfMemoryError in the worker.",
        "Why is the button slow?",
    ]
    assert backend.lemmas(texts) == load_backend().lemmas(texts)


def test_empty_and_repeated_texts_keep_their_places(backend):
    text = "The server leaks memory."
    lemmas = ["server", "leak", "memory"]
    assert backend.lemmas(["", text, " \n", text, "x" * 5000]) == [[], lemmas, [], lemmas, []]
    assert backend.tag([]) == []


def test_loading_opens_no_connection(stanza_models, monkeypatch):  # noqa: F811
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: attempts.append(address) or [])
    assert load_backend("stanza", stanza_models).tag(["The race"])[0]
    assert not attempts


def test_a_folder_without_models_is_refused_with_the_way_to_get_them(tmp_path):
    with pytest.raises(ConfigError, match=r"no Stanza models.*stanza\.download"):
        load_backend("stanza", tmp_path)


def test_a_damaged_model_is_a_config_error(stanza_models, tmp_path):  # noqa: F811
    folder = shutil.copytree(stanza_models, tmp_path / "models")
    (folder / "en" / "pos" / "small.pt").write_bytes(b"")
    with pytest.raises(ConfigError, match="Cannot load Stanza"):
        load_backend("stanza", folder).tag(["The race"])
