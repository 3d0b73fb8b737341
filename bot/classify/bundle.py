"""A trained classifier on disk: a folder with a graph, a vocabulary and a manifest."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from bot.classify.thresholds import CurvePoint
from bot.classify.vocabulary import Vocabulary
from bot.errors import InputError
from bot.files import replacing
from bot.taxonomy import CLASSES, LABELS

SHIPPED = Path(__file__).parents[1] / "models" / "classifier"
FORMAT = 3
WHOLE_PATH_FORMAT = 2
MANIFEST = "manifest.json"
GRAPH = "cascade.onnx"
VOCABULARY = "vocabulary.tsv"


@dataclass(frozen=True, slots=True)
class Manifest:
    recipe: str
    backends: list[str]
    """The text backends that the bundle was validated with."""
    data: dict[str, int]
    """How many reports of each kind it learned from."""
    metrics: dict[str, float]
    curves: dict[str, list[CurvePoint]]
    classes: tuple[str, ...] = CLASSES
    """What each column of the graph's probabilities stands for."""
    format: int = FORMAT


@dataclass(frozen=True, slots=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes]

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if (found := fields["format"]) not in (WHOLE_PATH_FORMAT, FORMAT):
                raise InputError(
                    f"The bundle in {folder} has format {found}, and this version of Mandelbot "
                    f"reads formats {WHOLE_PATH_FORMAT} and {FORMAT}. "
                    "Train it again with `mandelbot train`."
                )
            checksums = fields.pop("checksums")
            names = {GRAPH, VOCABULARY, *checksums}
            files = {name: _verified(folder / Path(name).name, checksums[name]) for name in names}
            return cls(_manifest(fields), files)
        except OSError as error:
            raise InputError(
                f"{folder} is not a classifier bundle: {error.filename}: {error.strerror}."
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder / MANIFEST} is damaged ({error!r}): copy the bundle again."
            ) from error

    def save(self, folder: Path) -> None:
        """A full disk leaves no file, and a kill leaves a folder that does not load."""
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:  # they take their places in reverse, the manifest last
            for name, content in {MANIFEST: self._manifest_json(), **self.files}.items():
                drafts.enter_context(replacing(folder / name)).write_bytes(content)

    @property
    def checksum(self) -> str:
        return sha256(self._manifest_json()).hexdigest()

    def vocabulary(self) -> Vocabulary:
        return Vocabulary.from_text(self.files[VOCABULARY].decode())

    def _manifest_json(self) -> bytes:
        checksums = {name: sha256(self.files[name]).hexdigest() for name in sorted(self.files)}
        fields = {"format": None, "checksums": checksums, **asdict(self.manifest)}
        if self.manifest.format == WHOLE_PATH_FORMAT:  # databases know a bundle by its checksum
            del fields["classes"]
        lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _verified(path: Path, checksum: str) -> bytes:
    content = path.read_bytes()
    if sha256(content).hexdigest() != checksum:
        raise InputError(f"{path} does not match its checksum. Copy or train the bundle again.")
    return content


def _manifest(fields: dict[str, Any]) -> Manifest:
    curves = {
        label: [CurvePoint(float(at), int(count), *map(float, rest)) for at, count, *rest in curve]
        for label, curve in fields["curves"].items()
    }
    backends = list(map(str, fields["backends"]))
    classes = LABELS if fields["format"] == WHOLE_PATH_FORMAT else tuple(fields["classes"])
    if sorted(classes) not in (sorted(LABELS), sorted(CLASSES)) or set(curves) - set(classes):
        raise ValueError(f"its classes are not {', '.join(CLASSES)}")
    data, metrics = {**fields["data"]}, {**fields["metrics"]}
    return Manifest(fields["recipe"], backends, data, metrics, curves, classes, fields["format"])
