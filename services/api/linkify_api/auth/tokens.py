"""How keys and sessions are recognised, without storing them."""

import hashlib

COOKIE = "linkify_session"


def digest(key: str) -> str:
    """The stored hash of a key. A fast hash is enough, since a key's 256 random bits cannot be guessed."""
    return hashlib.sha256(key.encode()).hexdigest()


def csrf_token(secret: str) -> str:
    """The token that a page sends with each change. It is derived from the cookie, which other sites cannot read."""
    return hashlib.sha256(f"csrf {secret}".encode()).hexdigest()
