"""The ranker: it learns a weight for each word and name of a report, then scores the candidates."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

INPUTS = ("words", "word_matches", "names", "name_matches", "signals")
Columns = Mapping[str, Sequence[str]]
"""The names of each input's columns."""

_WORD_HEADS = 4
_NAME_HEADS = 3
_HIDDEN = 64
_DROPOUT = 0.15
_HEAD_START = 2.0  # the network learns only what the rough score gets wrong
_FOCUS = 3.0
# The sets hold only source files. Without this, a build or config file, which has no functions and
# a damped rough score, would hardly ever be listed. More begins to push fixed source files down.
_NOT_CODE = 1.5


def _beside_the_best(values: Tensor, is_code: Tensor) -> Tensor:
    """Each value, and its share of the highest: shares mean the same in every project."""
    highest = (values * is_code).amax(dim=-1, keepdim=True)
    return torch.cat([torch.log1p(values), (values / (highest + 0.02)).clamp(max=1.5)], dim=1)


def _features(columns: Columns) -> list[str]:
    """The names of what the first layer reads, in its order."""
    heads = {"word_matches": _WORD_HEADS, "name_matches": _NAME_HEADS, "signals": 1}
    return [
        f"{form} {table} {head} {name}"
        for form in ("value", "share")
        for table, count in heads.items()
        for head in range(count)
        for name in columns[table]
    ]


class _Weighting(nn.Module):
    """Sums a table of matches over the report's words, under several learned weightings."""

    def __init__(self, features: int, heads: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(nn.Linear(features, 24), nn.Tanh(), nn.Linear(24, heads))

    def forward(self, features: Tensor, matches: Tensor) -> tuple[Tensor, Tensor]:
        is_real = features.amax(dim=1, keepdim=True) > 0  # not padding
        logits = self.gate(features.transpose(1, 2)).transpose(1, 2)
        weights = torch.exp(2 * logits.clamp(max=2)) * is_real
        sums = weights @ matches.transpose(1, 2).flatten(2)
        return sums.reshape(*weights.shape[:2], matches.shape[1], -1), weights.sum(dim=-1)


class Network(nn.Module):
    """Every input has reports on its first axis and its columns on the second."""

    def __init__(self, widths: dict[str, int]) -> None:
        super().__init__()
        self.words = _Weighting(widths["words"], _WORD_HEADS)
        self.names = _Weighting(widths["names"], _NAME_HEADS)
        sums = _WORD_HEADS * widths["word_matches"] + _NAME_HEADS * widths["name_matches"]
        self.first = nn.Linear(2 * (sums + widths["signals"]), _HIDDEN)
        self.context = nn.Linear(_HIDDEN, _HIDDEN)
        self.direct = nn.Linear(self.first.in_features, 1)
        self.rest = nn.Sequential(
            nn.SiLU(), nn.Linear(_HIDDEN, _HIDDEN // 2), nn.SiLU(), nn.Linear(_HIDDEN // 2, 1)
        )

    def widened(self, old: Columns, new: Columns) -> "Network":
        """The same function of more columns."""
        network = Network({name: len(columns) for name, columns in new.items()})
        weights = self.state_dict()
        for name, before, after in (
            ("words.gate.0.weight", old["words"], new["words"]),
            ("names.gate.0.weight", old["names"], new["names"]),
            ("first.weight", _features(old), _features(new)),
            ("direct.weight", _features(old), _features(new)),
        ):
            wider = torch.zeros(len(weights[name]), len(after))
            wider[:, [after.index(column) for column in before]] = weights[name]
            weights[name] = wider
        network.load_state_dict(weights)
        return network

    def forward(
        self,
        words: Tensor,
        word_matches: Tensor,
        names: Tensor,
        name_matches: Tensor,
        signals: Tensor,
    ) -> Tensor:
        by_word, total = self.words(words, word_matches)
        by_word = 5 * by_word / (total[:, :, None, None] + 0.01)
        by_name, _ = self.names(names, name_matches)
        values = torch.cat([by_word.flatten(1, 2), by_name.flatten(1, 2), signals], dim=1)
        is_code, rough = signals[:, :1], signals[:, 1:2]
        features = _beside_the_best(values, is_code)
        kept = nn.functional.dropout(torch.ones_like(features[..., :1]), _DROPOUT, self.training)
        features = (features * kept).transpose(1, 2)
        hidden = self.first(features)
        leaders = (_FOCUS * rough).softmax(dim=-1) @ hidden  # tells what kind of report this is
        hidden = hidden + self.context(torch.tanh(leaders))
        scores: Tensor = self.rest(hidden) + self.direct(features)
        return scores.squeeze(-1) + (_HEAD_START * rough + _NOT_CODE * (1 - is_code))[:, 0]
