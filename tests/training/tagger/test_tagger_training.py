import lzma

from click.testing import CliRunner

from bot.text.backend import load_backend
from training.tagger.__main__ import main
from training.tagger.treebank import Token, parse_sentences

CONLLU = """# sent_id = 1
# text = Blips don't florp.
1\tBlips\tblip\tNOUN\t_\t_\t4\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\t_\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\t_\t_\t4\tadvmod\t_\t_
4\tflorp\tflorp\tVERB\t_\t_\t0\troot\t_\t_
4.1\tit\tit\tPRON\t_\t_\t_\t_\t_\t_
5\t.\t.\tPUNCT\t_\t_\t4\tpunct\t_\t_

"""


def test_a_contraction_is_read_as_its_words():
    [sentence] = parse_sentences(CONLLU)
    assert sentence.tokens[2] == Token("n't", "not", "PART")
    words = [sentence.text[start:end] for start, end in sentence.spans()]
    assert words == ["Blips", "do", "n't", "florp", "."]


def test_the_command_trains_a_tagger_that_the_backend_loads(tmp_path):
    (tmp_path / "x-train.conllu.xz").write_bytes(lzma.compress((CONLLU * 10).encode()))
    (tmp_path / "x-dev.conllu").write_text(CONLLU)
    result = CliRunner().invoke(main, ["builtin", str(tmp_path), str(tmp_path / "out")])
    assert result.exit_code == 0, result.output
    [words] = load_backend("builtin", tmp_path / "out").tag(["Blips don't florp."])
    assert [word.is_noun for word in words] == [True, False, False, False, False]


def test_a_folder_without_a_treebank_is_refused(tmp_path):
    result = CliRunner().invoke(main, ["builtin", str(tmp_path), str(tmp_path / "out")])
    assert result.exit_code == 2
    assert "*-train.conllu" in result.output
