"""A small data folder in the layout of the real one, whose classes are easy to tell apart."""

import json
from itertools import product

PHRASES = {
    "nonbug": "Please add support and documentation for",
    "bug/bohr": "Wrong result and exception returned from",
    "bug/mandel/arb/mem": "Memory leak grows the heap in",
    "bug/mandel/nam/tim": "Race condition between threads in",
}
PARTS = ["parser", "cache", "editor", "server", "index", "queue", "router", "driver"]
PLACES = ["login", "search", "upload", "backup", "startup", "billing", "printing", "export"]


def rows(project, labels=tuple(PHRASES)):
    return [
        {
            "id": f"{project}-{number}",
            "project": project,
            "summary": f"{PHRASES[label]} the {project} {place} {part}",
            "description": f"Seen in the {part} during {place}." if number % 3 else "",
            "label": label,
        }
        for number, (label, part, place) in enumerate(product(labels, PARTS, PLACES))
    ]


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_data(folder):
    corpus = [
        row | {"issue_type": "Improvement" if row["label"] == "nonbug" else "Bug"}
        for row in rows("kernel")
    ]
    kinds = [row | {"label": row["label"].split("/")[0]} for row in rows("shop") + rows("mail")]
    write(folder / "corpus" / "tracker.jsonl", corpus)
    write(folder / "bugnonbug" / "study.jsonl", kinds)
    write(folder / "triggers" / "human_study.jsonl", rows("shop") + rows("mail"))
    write(folder / "triggers" / "model_corpus.jsonl", corpus[::2])
    return folder
