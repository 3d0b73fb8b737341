from click.testing import CliRunner

from bot.cli.main import main
from tests.training.classifier.tiny_data import write

LEAK = "Memory leak in the session cache, the heap grows until OutOfMemoryError"
REQUEST = "Add support for a dark theme"


def evaluate(tmp_path, rows):
    numbered = [{"id": number, **row} for number, row in enumerate(rows)]
    path = write(tmp_path / "labelled.jsonl", numbered)
    return CliRunner().invoke(main, ["evaluate", "classifier", str(path)])


def test_each_stage_is_scored_on_the_reports_of_its_parent(tmp_path):
    result = evaluate(
        tmp_path,
        [
            {"summary": LEAK, "label": "bug/mandel/arb/mem"},
            {"summary": REQUEST, "label": "NonBug "},
            {"summary": REQUEST, "label": "bug"},
        ],
    )
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert (
        lines[0] == "kind: 3 reports, accuracy 0.667 [0.21, 0.94], majority 0.667, macro-F1 0.667"
    )
    assert lines[2:4] == ["bug 2 1.000 0.500 0.667 1 1", "nonbug 1 0.500 1.000 0.667 0 1"]
    assert "trigger: 1 reports, accuracy 1.000" in result.stdout
    assert "nam_subtype" not in result.stdout


def test_an_unknown_label_is_refused_with_its_line(tmp_path):
    result = evaluate(
        tmp_path, [{"summary": LEAK, "label": "bug"}, {"summary": LEAK, "label": "x"}]
    )
    assert result.exit_code == 2
    assert "line 2: 'x' is not a label" in result.stderr


def test_a_file_without_labels_is_refused(tmp_path):
    result = evaluate(tmp_path, [{"summary": LEAK}])
    assert result.exit_code == 2
    assert "there is no `label`" in result.stderr
