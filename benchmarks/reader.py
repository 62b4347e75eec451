"""GPT-2 as a reader, which says how far some sentences are from a text's own. It needs PyTorch."""

import random
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

JUDGE = "openai-community/gpt2"


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['’-][^\W_]+)*", text.lower())


def of_middle_length(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if 10 <= len(words(text)) <= 25]


class Reader:
    """Learns what GPT-2 makes of real sentences, by their length and how common their words are."""

    def __init__(self, sentences: Sequence[str]) -> None:
        tokenizer = _judge()[0]
        ids = np.concatenate(tokenizer([" " + text for text in sentences])["input_ids"])
        counts = np.bincount(ids.astype(np.int64), minlength=len(tokenizer)) + 0.1
        self._log_frequencies = np.log(counts / counts.sum())
        real = random.Random(0).sample(of_middle_length(sentences), 500)
        self._fit = np.linalg.lstsq(*self._measured(real))[0]

    def gap(self, texts: Iterable[str], most: int = 400) -> float:
        """The nats a token by which they are less likely than such real sentences would be."""
        features, found = self._measured(of_middle_length(texts)[:most])
        return float(np.mean(features @ self._fit - found))

    def _measured(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        import torch

        tokenizer, model = _judge()
        encoded, means = sorted((tokenizer.encode(" " + text) for text in texts), key=len), []
        for start in range(0, len(encoded), 32):
            batch = encoded[start : start + 32]
            padded = [
                [tokenizer.bos_token_id, *ids, *[0] * (len(batch[-1]) - len(ids))] for ids in batch
            ]
            tokens = torch.tensor(padded)
            with torch.no_grad():
                logs = model(tokens[:, :-1]).logits.log_softmax(2).gather(2, tokens[:, 1:, None])
            means += [float(row[: len(ids)].mean()) for row, ids in zip(logs, batch, strict=True)]
        features = [[1, self._log_frequencies[ids].mean(), 1 / len(ids)] for ids in encoded]
        return np.array(features), np.array(means)


@cache
def _judge() -> tuple[Any, Any]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(JUDGE), AutoModelForCausalLM.from_pretrained(JUDGE).eval()
