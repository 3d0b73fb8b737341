"""A small transformer, fine-tuned on the model labels, whose opinions the CNN learns from."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from bot.classify.words import DESCRIPTION_CHARACTERS
from bot.errors import InputError
from bot.progress import progress
from bot.report import Report
from bot.taxonomy import LABELS
from bot.text.document import read_document
from training.classifier.examples import Example
from training.classifier.targets import Matrix, cascade_loss, targets_of

_TOKENS = 60
_FROZEN_LAYERS = 2
_BATCH = 24
_EPOCHS = 2


class Teacher(nn.Module):
    def __init__(self, name: str) -> None:
        """`name` is a BERT-like encoder on the Hugging Face hub, or a folder that holds one."""
        super().__init__()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self.encoder = AutoModel.from_pretrained(name, use_safetensors=True)
        except OSError as error:
            raise InputError(f"The teacher {name} could not be loaded: {error}") from error
        self.head = nn.Linear(self.encoder.config.hidden_size, len(LABELS))
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        self.eval()  # two epochs need no dropout

    def forward(self, rows: list[list[int]]) -> Tensor:
        batch = self._tokenizer.pad({"input_ids": rows}, return_tensors="pt")
        states = self.encoder(**batch).last_hidden_state
        present = batch["attention_mask"].unsqueeze(2)
        logits: Tensor = self.head((states * present).sum(1) / present.sum(1))
        return logits

    def learn(self, examples: Sequence[Example]) -> None:
        rows = self._tokenize([example.report for example in examples])
        targets = torch.from_numpy(targets_of(examples))
        random = np.random.default_rng(0)
        steps = []
        for _ in range(_EPOCHS):
            batches = _by_length(
                np.array([len(row) for row in rows]) + 6 * random.random(len(rows))
            )
            steps += [batches[at] for at in random.permutation(len(batches))]
        groups = [{"params": part.parameters()} for part in (self.encoder, self.head)]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, [1.5e-4, 3e-3], len(steps), pct_start=0.1, cycle_momentum=False
        )
        for batch in progress(steps, "Teacher"):
            optimizer.zero_grad()
            torch.autograd.backward(cascade_loss(self([rows[at] for at in batch]), targets[batch]))
            nn.utils.clip_grad_norm_(self.parameters(), 2.0)
            optimizer.step()
            schedule.step()

    @torch.no_grad()
    def logits(self, reports: Sequence[Report]) -> Matrix:
        rows = self._tokenize(reports)
        logits = np.zeros((len(rows), len(LABELS)), dtype=np.float32)
        for batch in progress(_by_length(np.array([len(row) for row in rows])), "Teacher's labels"):
            logits[batch] = self([rows[at] for at in batch]).numpy()
        return logits

    def _tokenize(self, reports: Sequence[Report]) -> list[list[int]]:
        texts = [_opening(report) for report in reports]
        rows: list[list[int]] = self._tokenizer(
            texts, truncation=True, max_length=_TOKENS
        ).input_ids
        return rows


def _opening(report: Report) -> str:
    prose = read_document(report.description[:DESCRIPTION_CHARACTERS]).prose
    return f"{report.summary} | {prose[:400]}" if prose else report.summary


def _by_length(lengths: np.ndarray) -> list[list[int]]:
    order = np.argsort(lengths, kind="stable").tolist()
    return [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
