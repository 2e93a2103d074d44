"""How keys and sessions are recognised, without storing them."""

import hashlib

COOKIE = "linkify_session"


def digest(key: str) -> str:
    """A fast hash is enough: a key is 256 random bits, which no guessing reaches."""
    return hashlib.sha256(key.encode()).hexdigest()


def csrf_token(secret: str) -> str:
    """What a page sends back with each change. Another site cannot read the cookie that it follows from."""
    return hashlib.sha256(f"csrf {secret}".encode()).hexdigest()
