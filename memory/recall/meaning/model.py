"""A sentence model in ONNX form."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from memory.recall.meaning import files

Floats = NDArray[np.float32]

MOST_TOKENS = 256
ONE_LANGUAGE_VOCABULARY = 100_000
UNRELATED = ("The kettle is boiling", "Merge the release branch", "A parrot sat on the fence", "Taxes are due in April")


class Model:
    def __init__(self, folder: Path) -> None:
        weights = files.weights_in(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # It runs beside the user's own work, and idle threads would spin.
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / files.TOKENIZER)).compile()
        pooling = folder / files.POOLING
        self._pools_by_first = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        with weights.open("rb") as file:
            self.tag = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        # Some models call unrelated texts 0.0 alike, and others 0.7.
        unrelated = np.array([self.embed(text) for text in UNRELATED])
        self._embed_word = lru_cache(maxsize=2_000)(self.embed)
        self._floor = max(0.0, float((unrelated @ unrelated.T)[np.triu_indices(len(UNRELATED), 1)].mean()))

    def embed(self, text: str) -> Floats:
        """Return a unit vector. Texts go one at a time: in a quantised model, those of a batch affect each other."""
        tokens = self._tokenizer.encode(text[: MOST_TOKENS * 8], padding=None, truncation=None).ids
        ids = np.array([[*tokens[:-1][: MOST_TOKENS - 1], tokens[-1]]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        pooled = states
        if states.ndim > 1:
            pooled = states[0] if self._pools_by_first else states.mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), dtype=np.float32)

    def between(self, word: str, other: str) -> float:
        return self.above_floor(float(self._embed_word(word) @ self._embed_word(other)))

    def above_floor(self, cosine: float) -> float:
        """Scale a cosine, so that it runs from 0 for unrelated texts to 1."""
        return max(0.0, (cosine - self._floor) / (1 - self._floor))

    def can_read(self, text: str) -> bool:
        """Return whether the model knows the text's script. To an English one, all other scripts are much alike."""
        letters = [char < "\u0250" for char in text if char.isalpha()]
        is_multilingual = self._tokenizer.get_vocab_size() > ONE_LANGUAGE_VOCABULARY
        return bool(letters) and (is_multilingual or sum(letters) >= 0.8 * len(letters))
