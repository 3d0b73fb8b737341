"""docs/configuration.md, with the pages that it links to, lists every key and its default."""

import re
from pathlib import Path
from typing import get_args

import pytest

from bot.config.loading import load_config
from bot.config.section import Secret, Section
from bot.config.settings import Config

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs" / "configuration.md").read_text("utf-8")


def sections_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [] if annotation is Secret else [annotation]
    return [section for part in get_args(annotation) for section in sections_in(part)]


def keys_of(section, table=""):
    for name, field in section.model_fields.items():
        inner = sections_in(field.annotation)
        if not inner:
            yield table, name, field.default
        for part in inner:
            yield from keys_of(part, f"{table}.{name}".lstrip("."))


def rows_in(text):
    rows = re.findall(r"^\| (`[^|]+)\|([^|]*)\|", text, re.MULTILINE)
    return {name: default for cell, default in rows for name in re.findall(r"(\w+)`", cell)}


def part_on(table):
    heading = rf"`\[+{table.replace('.', '(?:.NAME)?.')}(?:\.NAME)?\]+`" if table else "Top level"
    found = re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", REFERENCE, re.MULTILINE | re.DOTALL)
    assert found, f"docs/configuration.md needs a heading for [{table}]"
    return found[1]


KEYS = list(keys_of(Config))


@pytest.mark.parametrize("table", sorted({table for table, _, _ in KEYS}))
def test_each_table_is_documented_with_its_defaults(table):
    part = part_on(table)
    defaults = {name: default for where, name, default in KEYS if where == table}
    if rows := rows_in(part):
        assert rows.keys() == defaults.keys()
    else:
        page = re.search(r"\]\(([\w-]+\.md)", part)[1]
        rows = rows_in((ROOT / "docs" / page).read_text("utf-8"))
        assert rows.keys() >= defaults.keys()
    for name, default in defaults.items():
        if isinstance(default, str | int | float | Path):
            spelled = f"{default:g}" if isinstance(default, float) else str(default)
            assert spelled.lower() in rows[name].lower().replace(",", ""), name


def test_the_example_is_a_valid_config():
    assert len(load_config(ROOT / "examples" / "mandelbot.toml").projects) == 2
