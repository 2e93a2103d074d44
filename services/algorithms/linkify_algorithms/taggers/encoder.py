"""Sentence vectors from an ONNX model, kept in a cache by model and text."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from linkify.columnar.arrays import Floats
from linkify.errors import InputError
from linkify_algorithms import extras

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENS = 160
"""The most tokens of a text that are encoded. The rest is cut off."""
_FILES = ("onnx/model.onnx", "tokenizer.json")


class ModelError(InputError):
    """The model cannot be fetched or read."""


def _files(model: str) -> tuple[Path, Path]:
    if (folder := Path(model).expanduser()).is_dir():
        graph = folder / "model.onnx"
        return graph if graph.exists() else folder / _FILES[0], folder / _FILES[1]
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, _FILES[0])), Path(hf_hub_download(model, _FILES[1]))


class Encoder:
    """The mean of a text's token vectors, of unit length."""

    def __init__(self, model: str | None = None) -> None:
        extras.require("embeddings")
        import onnxruntime
        import platformdirs
        from tokenizers import Tokenizer, Truncation

        model = model or os.environ.get("LINKIFY_EMBEDDING_MODEL") or DEFAULT_MODEL
        try:
            graph, tokenizer = _files(model)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        except Exception as error:  # These libraries' errors share no other base.
            raise ModelError(
                f"cannot load the model {model!r}; give a folder or a Hugging Face repository that holds "
                f"{' and '.join(_FILES)} ({error})"
            ) from error
        self._truncation = Truncation(TOKENS)
        digest = hashlib.sha256(tokenizer.read_bytes() + graph.read_bytes()).hexdigest()[:24]
        folder = Path(os.environ.get("LINKIFY_CACHE") or platformdirs.user_cache_dir("linkify"))
        folder.mkdir(parents=True, exist_ok=True)
        self._cache = folder / f"vectors-{digest}-{TOKENS}.db"

    def encode(self, texts: Sequence[str]) -> Floats:
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        with closing(sqlite3.connect(self._cache, timeout=60)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("PRAGMA journal_mode = WAL")
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")

            def cached(key: bytes) -> tuple[bytes] | None:
                return cache.execute("SELECT vector FROM vectors WHERE text = ?", [key]).fetchone()  # type: ignore[no-any-return]

            missing = {key: text for key, text in zip(keys, texts, strict=True) if not cached(key)}
            for key, text in missing.items():
                with cache:
                    cache.execute(
                        "INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key, self._run(text).tobytes()]
                    )
            packed = b"".join(found[0] for found in map(cached, keys) if found)
        return np.frombuffer(packed, np.float32).reshape(len(texts), -1)

    def _run(self, text: str) -> Floats:
        """Encode one text. There is no batching: padding is wasted on a CPU, and a vector would depend on its batch."""
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {one.name: given[one.name] for one in self._session.get_inputs()})[0]
        total = tokens[0].sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)
