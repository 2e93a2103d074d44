"""The encoder reads whole texts. Tests with `embeddings` in their name need that extra, and the default model."""

import os

import numpy as np
import pytest

from linkify_algorithms import extras
from linkify_algorithms.taggers import encoder

FILLER = "Read the page and answer the questions with your partner. " * 20
TEXTS = ["How loud is a violin?", "Solve 3x + 4 = 19.", "", FILLER + "Magnets attract iron. " * 40]


@pytest.fixture
def model(tmp_path, monkeypatch):
    if not extras.is_installed("embeddings"):
        pytest.skip("the extra `embeddings` is not installed")
    monkeypatch.setenv("LINKIFY_CACHE", str(tmp_path / "cache"))
    try:
        return encoder.Encoder()
    except encoder.ModelError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the model is out of reach")


@pytest.mark.parametrize("length", [0, 1, 128, 129, 1000, encoder.TOKENS * encoder.MOST_PIECES])
def test_pieces_hold_every_token_once(length):
    cut = encoder.pieces(np.arange(length))
    assert np.concatenate(cut).tolist() == list(range(length))
    assert max(map(len, cut)) <= min(encoder.TOKENS, min(map(len, cut)) + 1)


def test_a_huge_text_is_sampled_from_start_to_end():
    cut = encoder.pieces(np.arange(1_000_000))
    assert (len(cut), cut[0][0], cut[-1][-1]) == (encoder.MOST_PIECES, 0, 999_999)


def test_embeddings_read_the_end_of_a_long_text(model):
    magnets, plants, asked = model.encode([TEXTS[-1], FILLER + "Plants need light. " * 40, "magnetism"])
    assert magnets @ asked > plants @ asked + 0.15


def test_embeddings_do_not_depend_on_other_texts_or_threads(model, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    together = model.encode(TEXTS * 2)
    monkeypatch.setenv("LINKIFY_CACHE", str(tmp_path / "another"))
    fresh = encoder.Encoder()
    assert np.array_equal(together, [fresh.encode([text])[0] for text in TEXTS * 2])


def test_embeddings_from_a_folder_with_the_float_model_are_close(model, tmp_path):
    from huggingface_hub import hf_hub_download

    for name, source in {"model.onnx": "onnx/model.onnx", "tokenizer.json": "tokenizer.json"}.items():
        (tmp_path / name).symlink_to(hf_hub_download(encoder.DEFAULT_MODEL, source))
    exact, quantized = encoder.Encoder(str(tmp_path)).encode(TEXTS), model.encode(TEXTS)
    assert not np.array_equal(exact, quantized)
    assert (exact * quantized).sum(axis=1).min() > 0.97
