"""The optional libraries, and what to say when they are missing."""

from importlib.util import find_spec

from linkify.errors import LinkifyError

_MODULES = {
    "algorithms": ("platformdirs", "sklearn", "Stemmer"),
    "embeddings": ("huggingface_hub", "onnxruntime", "tokenizers"),
}


class MissingExtraError(LinkifyError, ImportError):
    """An extra is not installed."""


def is_installed(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str) -> None:
    if not is_installed(extra):
        raise MissingExtraError(
            f"this needs Linkify's extra `{extra}`; in a clone of Linkify, run: pip install '.[{extra}]'"
        )
