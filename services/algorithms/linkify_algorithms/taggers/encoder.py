"""Sentence vectors from an ONNX model, kept in a cache by model and text."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from linkify.columnar.arrays import Floats, Ints
from linkify.errors import InputError
from linkify_algorithms import extras
from linkify_algorithms.taggers.cache import cache_folder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENS = 128
"""The most tokens in a piece of text. Sentence models are trained on texts of about this length."""
MOST_PIECES = 256
"""Of a text with more pieces (about 50 pages), this many are read, evenly spread."""
_FILES = ("onnx/model.onnx", "tokenizer.json")
_QUANTIZED = "onnx/model_quantized.onnx"
"""The default model with 8-bit weights. Other models are not known to keep their quality in that form."""
_TEXTS_PER_COMMIT = 256


class ModelError(InputError):
    """The model cannot be fetched or read."""


def _files(model: str) -> tuple[Path, Path]:
    if (folder := Path(model).expanduser()).is_dir():
        graphs = (folder / name for name in ("model.onnx", _FILES[0], _QUANTIZED))
        return next(filter(Path.exists, graphs), folder / _FILES[0]), folder / _FILES[1]
    from huggingface_hub import hf_hub_download

    graph = _QUANTIZED if model == DEFAULT_MODEL else _FILES[0]
    return Path(hf_hub_download(model, graph)), Path(hf_hub_download(model, _FILES[1]))


def pieces(tokens: Ints) -> list[Ints]:
    """A text's tokens, cut into pieces of equal length. An empty text is one empty piece."""
    cut = np.array_split(tokens, max(-(-len(tokens) // TOKENS), 1))
    return [cut[at] for at in np.linspace(0, len(cut) - 1, min(len(cut), MOST_PIECES)).round().astype(int)]


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (int(asked) if asked.isdecimal() else 0) or os.cpu_count() or 1


class Encoder:
    """The mean of a whole text's token vectors, of unit length. A long text is read in pieces."""

    def __init__(self, model: str | None = None) -> None:
        extras.require("embeddings")
        import onnxruntime
        from tokenizers import Tokenizer

        model = model or os.environ.get("LINKIFY_EMBEDDING_MODEL") or DEFAULT_MODEL
        try:
            graph, tokenizer = _files(model)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # Threads take a text each, which is faster than sharing one.
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            # The special tokens that the model expects around a text, such as [CLS] and [SEP].
            bare, marked = self._tokens("a"), self._tokens("a", marked=True)
            start = marked.index(bare[0])
            self._before, self._after = marked[:start], marked[start + len(bare) :]
        except Exception as error:  # These libraries' errors share no other base.
            raise ModelError(
                f"cannot load the model {model!r}; give a folder or a Hugging Face repository that holds "
                f"{' and '.join(_FILES)} ({error})"
            ) from error
        self._inputs = [one.name for one in self._session.get_inputs()]
        digest = hashlib.sha256(tokenizer.read_bytes() + graph.read_bytes()).hexdigest()[:24]
        self._cache = cache_folder() / f"vectors-{digest}-{MOST_PIECES}x{TOKENS}.db"

    def encode(self, texts: Sequence[str]) -> Floats:
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        with closing(sqlite3.connect(self._cache, timeout=60)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("PRAGMA journal_mode = WAL")
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")

            def cached(key: bytes) -> tuple[bytes] | None:
                return cache.execute("SELECT vector FROM vectors WHERE text = ?", [key]).fetchone()  # type: ignore[no-any-return]

            distinct = dict(zip(keys, texts, strict=True))
            missing = [key for key in distinct if not cached(key)]
            with ThreadPoolExecutor(_threads()) as pool:
                for start in range(0, len(missing), _TEXTS_PER_COMMIT):
                    some = missing[start : start + _TEXTS_PER_COMMIT]
                    vectors = [one.tobytes() for one in pool.map(self._run, [distinct[key] for key in some])]
                    with cache:
                        cache.executemany(
                            "INSERT OR IGNORE INTO vectors VALUES (?, ?)", zip(some, vectors, strict=True)
                        )
            packed = b"".join(found[0] for found in map(cached, keys) if found)
        return np.frombuffer(packed, np.float32).reshape(len(texts), -1)

    def _tokens(self, text: str, *, marked: bool = False) -> list[int]:
        encoding = self._tokenizer.encode(
            text, add_special_tokens=marked, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoding.ids)

    def _run(self, text: str) -> Floats:
        """Encode one text. Pieces are not batched: a quantized model scales its values by the batch's range, so a
        vector would depend on its batch.
        """
        sums = []
        for piece in pieces(np.array(self._tokens(text), np.int64)):
            ids = np.array([[*self._before, *piece.tolist(), *self._after]], np.int64)
            given = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            sums.append(
                self._session.run(None, {name: given[name] for name in self._inputs})[0][0].sum(axis=0)
            )
        total = np.sum(sums, axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)
