"""Checking that a bundle gives the same answers through another text backend."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from bot.classify import Classifier
from bot.classify.bundle import Bundle
from bot.report import Report
from bot.taxonomy import STAGES
from bot.text.backend import TextBackend

_REPORTS = 400
_LEAST_AGREEMENT = 0.95


def validate_backend(bundle: Bundle, backend: TextBackend, reports: Sequence[Report]) -> Bundle:
    """Record how often the backend leads to the same classes, and list it if that is enough."""
    manifest = bundle.manifest
    listed = replace(manifest, backends=[*manifest.backends, backend.name])
    trial = replace(bundle, manifest=listed)
    sample = reports[:: -(-len(reports) // _REPORTS)]
    own = Classifier(trial).classify(sample, explain=False)
    other = Classifier(trial, backend=backend).classify(sample, explain=False)
    agreement = min(
        fmean(
            max(stage.classes, key=first.probabilities.__getitem__)
            == max(stage.classes, key=second.probabilities.__getitem__)
            for first, second in zip(own, other, strict=True)
        )
        for stage in STAGES[:2]  # few reports belong to the deeper ones
    )
    metrics = {**manifest.metrics, f"{backend.name}_agreement": round(agreement, 3)}
    kept = listed if agreement >= _LEAST_AGREEMENT else manifest
    return replace(bundle, manifest=replace(kept, metrics=metrics))
