import pytest

from bot.text.language import is_english


@pytest.mark.parametrize(
    "text",
    [
        "",
        "😀😀",
        "NPE in CartView.paint",
        "kmemleak: unreferenced object in btrfs_alloc_path",
        "Remove des and la from the locale list",
        "Crash reported by José Muñoz",
        "The label 保存 is cut off when the window is narrow",
        "Wrong glyph for 保存",
        "Sorting puts Ärger after Zebra",
    ],
)
def test_english_and_jargon_pass(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Absturz beim Speichern",
        "Speicherverbrauch steigt stetig",
        "Der Server stürzt nach einigen Stunden ab, wenn der Cache voll ist.",
        "Le bouton ne répond pas après la connexion",
        "El carrito no muestra el total cuando se borra un producto",
        "Fuga de memoria en el servidor",
        "O aplicativo trava ao salvar o arquivo",
        "Il programma si blocca dopo il salvataggio",
        "Aplikacja zawiesza się przy zapisie",
        "Утечка памяти в CartView после закрытия",
        "调用 CartView.paint 时内存泄漏",
        "保存するとクラッシュします",
    ],
)
def test_other_languages_do_not(text):
    assert not is_english(text)
