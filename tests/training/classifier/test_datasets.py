import csv

import pytest

from bot.errors import InputError
from bot.report import Report
from bot.taxonomy import STAGES
from tests.training.classifier.tiny_data import write, write_data
from training.classifier import datasets
from training.classifier.datasets import is_development, is_held_out, load_base_data
from training.classifier.examples import Example, Origin


@pytest.fixture
def folder(tmp_path):
    return write_data(tmp_path)


def test_scored_reports_leave_the_corpus_and_the_model_labels(folder):
    scored = {"id": 77, "project": "Kernel", "summary": "Oops: on resume", "label": "bug/bohr"}
    copies = [
        {"id": "kernel-77", "summary": "Reworded by a maintainer", "label": "bug"},
        {"id": "OTHER-1", "summary": "oops on  RESUME!", "label": "bug"},
    ]
    write(folder / "triggers" / "human_more.jsonl", [scored])
    write(folder / "corpus" / "more.jsonl", [*copies, {"id": "OTHER-2", "summary": "Unrelated"}])
    write(folder / "triggers" / "model_more.jsonl", copies)
    write(folder / "triggers" / "mapped_more.jsonl", copies)
    data = load_base_data(folder)
    ids = {report.id for report in data.corpus} | {example.report.id for example in data.others}
    assert "OTHER-2" in ids
    assert ids.isdisjoint({"kernel-77", "OTHER-1"})


def test_mapped_labels_of_a_scored_project_are_left_out(folder):
    leaks = [
        {"id": name, "project": name, "summary": f"{name} leaks", "label": "bug/mandel/arb/mem"}
        for name in ("SHOP", "elsewhere")
    ]
    write(folder / "triggers" / "mapped_leaks.jsonl", leaks)
    others = load_base_data(folder).others
    assert [each.project for each in others if each.origin is Origin.MAPPED] == ["elsewhere"]


def test_the_trigger_studies_say_nothing_about_bug_or_not(folder):
    study = [each for each in load_base_data(folder).human if each.source == "human_study"]
    assert {each.answer(STAGES[0]) for each in study} == {None}
    assert {each.answer(STAGES[1]) for each in study} == {0, 1}


def test_the_held_out_fifth_and_the_development_split_are_apart(folder):
    uses = {(is_held_out(each), is_development(each)) for each in load_base_data(folder).human}
    assert uses == {(True, False), (False, True), (False, False)}


def test_a_report_filed_twice_falls_into_one_fifth():
    spellings = ["Crash on save", "crash on save.", "[Crash] on  SAVE"]
    assert len({Example(Report(summary), "bug").fifth for summary in spellings}) == 1


def test_no_project_is_in_two_parts_of_the_hindsight_labels():
    with (datasets.OWN_LABELS / "hindsight.csv").open() as file:
        parts = {(row["project"], row["part"]) for row in csv.DictReader(file)}
    assert len(parts) == len(dict(parts)) > 30


def test_hindsight_tickets_that_must_stay_unseen_leave_the_corpus(folder, monkeypatch):
    monkeypatch.setattr(datasets, "OWN_LABELS", folder)
    parts = {"kernel-0": "train", "kernel-2": "thresholds", "kernel-4": "test"}
    rows = "".join(f"{key},{key},{part},2.5,nonbug/chore,0\n" for key, part in parts.items())
    (folder / "hindsight.csv").write_text(f"id,project,part,weight,label,unsure\n{rows}")
    data = load_base_data(folder)
    ids = {report.id for report in data.corpus} | {example.report.id for example in data.others}
    assert ids & set(parts) == {"kernel-0"}
    assert [(each.report.id, each.weight) for each in data.part("test")] == [("kernel-4", 2.5)]


def test_a_folder_without_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="no labelled reports"):
        load_base_data(tmp_path)
