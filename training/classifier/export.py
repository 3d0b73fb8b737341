"""All stages as one ONNX graph, and the network back out of it."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from io import BytesIO

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from bot.classify.bundle import GRAPH, Bundle
from bot.classify.inputs import Encoded, graph_inputs
from bot.errors import InputError, MandelbotError
from bot.onnx_session import open_session
from bot.taxonomy import CLASSES, MODEL_STAGES
from training.classifier.calibration import Calibration
from training.classifier.network import Scorer, SharedNetwork, Table

_PARITY_REPORTS = 64
_PARITY_TOLERANCE = 0.005
_CLASS_AXES = {
    **{
        f"scorer.{layer}.{part}": 0
        for layer in ("head", "adjustment")
        for part in ("weight", "bias")
    },
    **dict.fromkeys(("scorer.grams.rows", "calibration.scale", "calibration.bias"), 1),
}
_AXES = {
    "summary": {0: "reports", 1: "summary_words"},
    "description": {0: "reports", 1: "description_words"},
    "filed_as": {0: "reports"},
    "probabilities": {0: "reports"},
    "summary_pushes": {0: "reports", 1: "summary_words_read"},
    "description_pushes": {0: "reports", 1: "description_words_read"},
}


class Cascade(nn.Module):
    def __init__(self, scorer: Scorer, calibration: Calibration) -> None:
        super().__init__()
        self.scorer = scorer
        self.calibration = calibration
        # A word's push for a class counts only in so far as it exceeds that for its siblings.
        blocks = (torch.eye(len(stage.classes)) - 1 / len(stage.classes) for stage in MODEL_STAGES)
        self._contrast = torch.block_diag(*blocks)  # type: ignore[no-untyped-call]
        self.eval()

    def forward(self, summary: Tensor, description: Tensor, filed_as: Tensor) -> list[Tensor]:
        logits, *pushes = self.scorer.explained(summary, description)
        return [self.calibration(logits, filed_as), *(part @ self._contrast for part in pushes)]


def export(cascade: Cascade, reports: Sequence[Encoded]) -> bytes:
    """The graph, once it has given the network's own probabilities for some of `reports`."""
    compact = deepcopy(cascade)
    for module in compact.modules():
        if isinstance(module, Table):
            module.half()
    graph = trace(compact, _tensors(reports[:2]), _AXES, fold=False)  # `restore` needs the names
    _check_parity(cascade, graph, reports[:: -(-len(reports) // _PARITY_REPORTS)])
    return graph


def trace(
    module: nn.Module, inputs: tuple[Tensor, ...], axes: dict[str, dict[int, str]], *, fold: bool
) -> bytes:
    """`axes` names the inputs, then the outputs. Folding constants loses the weights' names."""
    graph = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            inputs,
            graph,  # type: ignore[arg-type]
            input_names=list(axes)[: len(inputs)],
            output_names=list(axes)[len(inputs) :],
            dynamic_axes=axes,
            do_constant_folding=fold,
            dynamo=False,
        )
    return graph.getvalue()


def restore(bundle: Bundle) -> tuple[SharedNetwork, Calibration]:
    if bundle.manifest.recipe != "shared":
        raise InputError(
            f"A bundle of the recipe '{bundle.manifest.recipe}' cannot be trained further."
        )
    graph = onnx.load_from_string(bundle.files[GRAPH]).graph
    weights = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each)).float()
        for each in graph.initializer
    }
    # The exporter stores equal weights once, and copies them to their other names.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    _add_missing_classes(weights, bundle.manifest.classes)
    network, calibration = SharedNetwork(weights["scorer.words.rows"]), Calibration()
    Cascade(network, calibration).load_state_dict(weights)
    return network, calibration


def _add_missing_classes(weights: dict[str, Tensor], classes: Sequence[str]) -> None:
    """Put the classes in today's order. Those that a bundle lacks are all equally likely."""
    order = [classes.index(each) if each in classes else len(classes) for each in CLASSES]
    for name, axis in _CLASS_AXES.items():
        filler = torch.zeros_like(weights[name].narrow(axis, 0, 1))
        weights[name] = torch.cat([weights[name], filler], axis).index_select(
            axis, torch.tensor(order)
        )


def _tensors(reports: Sequence[Encoded]) -> tuple[Tensor, ...]:
    return tuple(map(torch.from_numpy, graph_inputs(reports).values()))


@torch.no_grad()
def _check_parity(cascade: Cascade, graph: bytes, reports: Sequence[Encoded]) -> None:
    served = open_session(graph).run(["probabilities"], graph_inputs(reports))[0]
    gap = np.abs(served - cascade(*_tensors(reports))[0].numpy()).max()
    if not gap <= _PARITY_TOLERANCE:
        raise MandelbotError(f"The exported graph's probabilities are off by up to {gap:.3g}.")
