"""Makes a candidate the bundle that serves, if it has earned that."""

from collections.abc import Sequence

from sqlalchemy import Connection

from bot.classify import Classifier
from bot.classify.bundle import GRAPH, Bundle
from bot.config.settings import Config
from bot.errors import InputError, MandelbotError
from bot.project_triage import RANKER_FILE
from bot.store.database import Database
from bot.store.learning import bundles
from bot.text.backend import load_backend
from training.retraining.comparison import Comparison, Performance
from training.retraining.installation import Installed, feedback_labels, installed
from training.retraining.labels import MOST_TO_COMPARE, Label, merged, unseen


class PromotionRefusedError(MandelbotError):
    pass


def promote(
    config: Config, database: Database, name: str | None, more: Sequence[Label], by: str
) -> str:
    """`name` is the start of a checksum, or None for the newest. Returns what was found."""
    with database.connect() as connection:
        chosen = _choose(connection, name)
        current = installed(connection, config, bundles.active(connection))
        candidate = installed(connection, config, chosen.checksum)
        stored = (*current.memory.from_files, *candidate.memory.from_files)
        labels = merged([*stored, *feedback_labels(connection, config), *more])
    old, new = Bundle.load(current.folder).files, Bundle.load(candidate.folder).files
    found, objection = "The classifier is the same, and training compared the rankers.", None
    if old[GRAPH] != new[GRAPH]:
        comparison = _compare(current, candidate, labels, config)
        found, objection = str(comparison), comparison.objection
    if old.get(RANKER_FILE) != new.get(RANKER_FILE) and chosen.parent != current.checksum:
        objection = "its ranker was compared with another bundle's; train it again"
    short = chosen.checksum[: bundles.SHORT_CHECKSUM]
    outcome = f"Refused {short}: {objection}." if objection else f"Promoted {short}."
    text = f"{outcome}\n{found}"
    with database.transaction() as connection:
        if bundles.active(connection) != current.checksum:
            raise MandelbotError("Another bundle took over during the comparison. Try again.")
        bundles.record_comparison(connection, chosen.checksum, text, bool(objection))
        if not objection:
            bundles.promote(connection, chosen.checksum, by)
    if objection:
        raise PromotionRefusedError(text)
    return text


def _choose(connection: Connection, name: str | None) -> bundles.Listed:
    stored = bundles.listing(connection)
    if not stored:
        raise InputError("There is no candidate. Make one with `mandelbot train`.")
    named = (
        [each for each in stored if each.checksum.startswith(name.lower())] if name else stored[:1]
    )
    if len(named) != 1:
        raise InputError(f"{len(named)} bundles start with {name}. See `mandelbot models list`.")
    if named[0].state == "active":
        raise InputError(f"{named[0].checksum[: bundles.SHORT_CHECKSUM]} is serving already.")
    return named[0]


def _compare(
    current: Installed, candidate: Installed, labels: Sequence[Label], config: Config
) -> Comparison:
    fresh = unseen(labels, current.memory.seen | candidate.memory.seen)[-MOST_TO_COMPARE:]
    backend = load_backend(config.text.backend, config.text.models)

    def performance(bundle: Installed) -> Performance:
        served = Classifier(bundle.folder, precision=config.classifier.precision, backend=backend)
        return Performance.of(fresh, served.classify([e.report for e in fresh], explain=False))

    return Comparison(len(fresh), performance(current), performance(candidate))
