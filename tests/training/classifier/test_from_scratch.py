import json
import shutil
from dataclasses import replace

import pytest
import torch
from click.testing import CliRunner

from bot.classify import Classifier
from bot.classify.bundle import Bundle
from bot.classify.vocabulary import FIRST_WORD
from bot.cli.main import main
from bot.errors import InputError, MandelbotError
from bot.report import Report
from bot.taxonomy import LABELS, lineage
from bot.text.backend import load_backend
from tests.text.tiny_stanza import stanza_models  # noqa: F401 (fixture)
from tests.training.classifier.tiny_data import PHRASES, rows, write_data
from training.classifier import datasets, export, paper
from training.classifier.backends import validate_backend
from training.classifier.refitting import Refitter

UNSEEN = [Report(f"{phrase} the login cache") for phrase in PHRASES.values()]


@pytest.fixture(scope="module", autouse=True)
def _little_to_learn(tmp_path_factory):
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets, "OWN_LABELS", tmp_path_factory.mktemp("no-labels"))
        patch.setattr(paper, "_FEWEST_STEPS", 40)
        yield


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


def train(data, output, *options):
    arguments = ["train", "--from-scratch", data, "--output", output, *options]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def tiny_encoder(folder):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = dict.fromkeys(" ".join(PHRASES.values()).lower().split())
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: at for at, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=3, **sizes)).save_pretrained(
        folder
    )
    return folder


@pytest.fixture(scope="module")
def built(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    teaching = "--teacher", tiny_encoder(folder / "encoder"), "--teacher-labels", folder / "labels"
    assert train(data, folder / "bundle", *teaching).exit_code == 0
    shutil.rmtree(folder / "encoder")
    return folder


def labels(model):
    return [result.label for result in Classifier(model, precision=0.7).classify(UNSEEN)]


def test_the_shared_recipe_learns_the_classes_and_leaves_unseen_ones_silent(built):
    manifest = Bundle.load(built / "bundle").manifest
    assert labels(built / "bundle") == list(PHRASES)
    assert manifest.curves["bug/mandel/arb/sto"] == []
    assert manifest.data["teacher_labels"] == 231


def test_saved_labels_stand_in_for_the_teacher_and_give_the_same_bundle(data, built, tmp_path):
    train(data, tmp_path, "--teacher", built / "encoder", "--teacher-labels", built / "labels")
    assert Classifier(tmp_path).checksum == Classifier(built / "bundle").checksum


def test_the_paper_recipe_gives_a_bundle_that_serves(data, tmp_path):
    assert train(data, tmp_path, "--recipe", "paper").exit_code == 0
    results = Classifier(tmp_path, precision=0.7).classify(UNSEEN)
    assert all(
        r.label and path.startswith(r.label) for r, path in zip(results, PHRASES, strict=True)
    )
    assert results[0].evidence
    with pytest.raises(InputError, match="cannot be trained further"):
        export.restore(Bundle.load(tmp_path))


def test_a_left_out_projects_labels_have_no_effect(data, built):
    def without_shop(base):
        refitter = Refitter.from_bundle(Bundle.load(built / "bundle"), base, load_backend())
        return refitter.bundle(without=lambda example: example.project == "shop")

    base = datasets.load_base_data(data)
    wrong = [
        replace(each, label="nonbug") if each.project == "shop" else each for each in base.human
    ]
    assert without_shop(replace(base, human=wrong)).checksum == without_shop(base).checksum


def test_a_graph_that_differs_from_its_network_is_refused(built, monkeypatch):
    from bot.classify.inputs import Encoded
    from bot.report import FiledAs

    cascade = export.Cascade(*export.restore(Bundle.load(built / "bundle")))
    monkeypatch.setattr(export.Table, "half", lambda table: table.rows.data.zero_())
    words = list(range(FIRST_WORD, FIRST_WORD + 6))
    with pytest.raises(MandelbotError, match="probabilities are off"):
        export.export(cascade, [Encoded(words[:3], words[3:], FiledAs.UNKNOWN)] * 2)


def test_stanza_is_listed_once_it_agrees_with_the_builtin_backend(built, stanza_models):  # noqa: F811
    stanza = load_backend("stanza", stanza_models)
    bundle = validate_backend(Bundle.load(built / "bundle"), stanza, UNSEEN)
    assert bundle.manifest.backends == ["builtin", "stanza"]


def test_a_backend_that_disagrees_is_not_listed(built):
    class Mute:
        name = "mute"

        def lemmas(self, texts):
            return [[] for _ in texts]

    bundle = validate_backend(Bundle.load(built / "bundle"), Mute(), UNSEEN)
    assert bundle.manifest.backends == ["builtin"]


def test_a_teachers_table_and_hindsight_labels_are_learned(tmp_path, monkeypatch):
    data = write_data(tmp_path / "data")
    (data / "teacher").mkdir()
    table = [["id", *LABELS]] + [
        [row["id"], *(str(int(each in lineage(row["label"]))) for each in LABELS)]
        for row in rows("kernel")
    ]
    (data / "teacher" / "table.csv").write_text("\n".join(map(",".join, table)))
    (data / "hindsight.csv").write_text(
        "id,project,part,weight,label,unsure\nkernel-1,kernel,train,1,nonbug/request,0\n"
    )
    monkeypatch.setattr(datasets, "OWN_LABELS", data)
    assert train(data, tmp_path / "bundle", "--teacher", tmp_path / "absent").exit_code == 0
    counts = Bundle.load(tmp_path / "bundle").manifest.data
    assert (counts["teacher_labels"], counts["hindsight_labels"]) == (231, 1)
    assert labels(tmp_path / "bundle") == list(PHRASES)


def test_a_file_that_is_not_a_teachers_labels_is_refused(data, tmp_path):
    (tmp_path / "labels").write_text(json.dumps({"a": 1}))
    result = train(data, tmp_path / "bundle", "--teacher-labels", tmp_path / "labels")
    assert result.exit_code == 2
    assert "does not hold a teacher's labels" in result.stderr
