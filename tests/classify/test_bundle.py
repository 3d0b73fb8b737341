import json
import shutil
from dataclasses import replace
from hashlib import sha256

import pytest

from bot.classify import Classifier
from bot.classify.bundle import GRAPH, MANIFEST, SHIPPED, VOCABULARY, Bundle
from bot.errors import InputError
from bot.report import Report
from bot.taxonomy import LABELS
from bot.text.backend import BACKENDS


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "bundle")


def test_a_saved_bundle_keeps_its_checksum(tmp_path):
    Bundle.load(SHIPPED).save(tmp_path)
    assert Classifier(tmp_path).checksum == Classifier().checksum


def test_the_checksum_covers_the_thresholds():
    bundle = Bundle.load(SHIPPED)
    silent = replace(bundle, manifest=replace(bundle.manifest, curves={}))
    assert silent.checksum != bundle.checksum


def test_a_folder_without_a_manifest_is_not_a_bundle(tmp_path):
    with pytest.raises(InputError, match=r"not a classifier bundle.*manifest\.json"):
        Classifier(tmp_path)


def test_a_truncated_graph_is_refused(folder):
    (folder / GRAPH).write_bytes((folder / GRAPH).read_bytes()[:1000])
    with pytest.raises(InputError, match=r"cascade\.onnx does not match its checksum"):
        Classifier(folder)


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', '{"format": 2, "checksums": {}}'])
def test_a_damaged_manifest_is_named(folder, content):
    (folder / MANIFEST).write_text(content)
    with pytest.raises(InputError, match=r"manifest\.json is damaged"):
        Classifier(folder)


@pytest.mark.parametrize(
    "change",
    [
        {"backends": None},
        {"data": 3},
        {"curves": {"bug": [[0.5, 9, 0.9, None]]}},
        {"format": 3, "classes": ["bug", "nonbug"]},
    ],
)
def test_a_manifest_with_a_value_of_the_wrong_type_is_damaged(folder, change):
    fields = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(fields | change))
    with pytest.raises(InputError, match=r"manifest\.json is damaged"):
        Classifier(folder)


def test_a_bundle_that_cannot_be_written_whole_leaves_its_folder_empty(tmp_path):
    bundle = Bundle.load(SHIPPED)
    with pytest.raises(OSError, match="too long"):
        replace(bundle, files={**bundle.files, "x" * 300: b""}).save(tmp_path)
    assert not list(tmp_path.iterdir())


def write_bundle(folder, answers, **fields):
    """A bundle whose graph gives every report the same `answers`."""
    from onnx import TensorProto, helper

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, None)
        for name in ("summary", "description", "filed_as")
    ]
    row = helper.make_tensor("row", TensorProto.FLOAT, [1, len(answers)], answers)
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["probabilities"], value=row)],
        "constant",
        inputs,
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    files = {GRAPH: model.SerializeToString(), VOCABULARY: b"heap\t9\ngrow\t9\nfast\t9\n"}
    manifest = {
        "format": None,
        "checksums": {name: sha256(content).hexdigest() for name, content in files.items()},
        **{"recipe": "shared", "backends": ["builtin"], "data": {}, "metrics": {}},
        "curves": {label: [[0.8, 99, 0.99, 0.95]] for label in ("bug", "bug/mandel")},
        **fields,
    }
    lines = ",\n".join(f' "{name}": {json.dumps(value)}' for name, value in manifest.items())
    for name, content in {**files, MANIFEST: f"{{\n{lines}\n}}\n".encode()}.items():
        (folder / name).write_bytes(content)
    return Classifier(folder).classify([Report("The heap grows fast")], explain=False)[0]


ANSWERS = dict.fromkeys(LABELS, 0.1) | {"bug": 0.85, "bug/mandel": 0.9}


def test_a_format_2_bundle_keeps_its_checksum_and_its_thresholds(tmp_path):
    assert write_bundle(tmp_path, list(ANSWERS.values()), format=2).label == "bug"
    assert Bundle.load(tmp_path).checksum == sha256((tmp_path / MANIFEST).read_bytes()).hexdigest()


def test_a_bundles_columns_mean_what_its_manifest_says(tmp_path):
    result = write_bundle(tmp_path, list(ANSWERS.values())[::-1], format=3, classes=LABELS[::-1])
    assert result.label == "bug/mandel"
    assert result.probabilities == pytest.approx(ANSWERS)


def test_another_format_is_refused(folder):
    fields = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps({**fields, "format": 99}))
    with pytest.raises(InputError, match="has format 99"):
        Classifier(folder)


def test_a_backend_that_was_not_validated_is_refused():
    bundle = Bundle.load(SHIPPED)
    with pytest.raises(InputError, match="not validated with the text backend 'builtin'"):
        Classifier(replace(bundle, manifest=replace(bundle.manifest, backends=["stanza"])))


def test_the_shipped_bundle_takes_every_backend():
    assert tuple(Bundle.load(SHIPPED).manifest.backends) == BACKENDS
