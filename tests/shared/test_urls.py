import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkify.errors import InputError, LimitError
from linkify.names.urls import is_url, join_url, normalise_url

VIDEO = "https://www.youtube.com/watch?v=5juto2ze8Lg"
PIECES = [*"/?#%&=.:+ aé\\[", "..", "%2e", "%2F", "%41", "%c3", "utm_x", "t=", "v=", "5juto2ze8Lg", "watch"]
tails = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        (" HTTPS://Example.ORG:443 ", "https://example.org/"),
        ("http://example.org:80/A/./b/../c/..", "http://example.org/A/"),
        ("http://example.org:443/%7euser/%c3%a9%2f", "http://example.org:443/~user/%C3%A9%2F"),
        ("https://e.org/a/%2E%2e/é b?#", "https://e.org/%C3%A9%20b"),
        ("https://faß.de/50%", "https://xn--fa-hia.de/50%25"),
        ("http://[0:0::1]:8000", "http://[::1]:8000/"),
        ("https://e.org/a?utm_source=x&b=2&GCLID=1&a=1#Top", "https://e.org/a?b=2&a=1#Top"),
        ("https://e.org/a?ref=x&my_utm_a=1&gclids=2", "https://e.org/a?ref=x&my_utm_a=1&gclids=2"),
        ("http://youtu.be/5juto2ze8Lg?si=abc", VIDEO),
        ("https://m.youtube.com/watch?feature=share&v=5juto2ze8Lg&list=PL1&t=0", VIDEO),
        ("https://www.youtube-nocookie.com/embed/5juto2ze8Lg?rel=0", VIDEO),
        ("https://youtube.com/shorts/5juto2ze8Lg/", VIDEO),
        ("https://youtube.com/live/5juto2ze8Lg#notes", f"{VIDEO}#notes"),
        ("https://youtu.be/5juto2ze8Lg?t=90", f"{VIDEO}&t=90s"),
        ("https://youtube.com/embed/5juto2ze8Lg?start=90", f"{VIDEO}&t=90s"),
        (f"{VIDEO}#t=1m30s", f"{VIDEO}&t=90s"),
        ("http://youtube.com/embed/videoseries?list=A", "https://www.youtube.com/embed/videoseries?list=A"),
        ("https://notyoutube.com/shorts/5juto2ze8Lg", "https://notyoutube.com/shorts/5juto2ze8Lg"),
    ],
)
def test_spellings_become_one(typed, normal):
    assert is_url(typed)
    assert normalise_url(typed) == normal == normalise_url(normal)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("ftp://e.org/", "http://"),
        ("javascript:alert(1)", "http://"),
        ("https://me:secret@e.org/", "^a URL may not hold a user name or password$"),
        ("https://e.org/a\nb", "control character"),
        ("https:///path", "host"),
        ("https://e org/", "host"),
        ("https://e.org:70000/", "port"),
        ("https://e.org:0/", "port"),
        ("https://[::1/", "host"),
    ],
)
def test_bad_urls_are_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        normalise_url(typed)


@pytest.mark.parametrize("tail", ["a" * 2000, "é" * 400])
def test_the_length_limit_holds_before_and_after_escaping(tail):
    with pytest.raises(LimitError):
        normalise_url(f"https://e.org/{tail}")


@seeded
@given(st.sampled_from(["e.org", "youtu.be", "m.youtube.com"]), tails)
def test_normalising_is_idempotent_and_the_fast_path_agrees(host, tail):
    normal = normalise_url(f"https://{host}/{tail}")
    assert normal == normalise_url(normal) == normalise_url(f"HTTPS://{host}/{tail}")


@pytest.mark.parametrize(
    ("base", "id", "url"),
    [
        ("https://E.org", "m42092#fs-id2592493", "https://e.org/m42092#fs-id2592493"),
        ("https://e.org/book", "ch/1", "https://e.org/book/ch/1"),
        ("https://e.org/ex-", "7", "https://e.org/ex-7"),
        ("https://e.org/", "a/../b", "https://e.org/a%2F..%2Fb"),
        ("https://e.org/", "a?utm_source=x", "https://e.org/a%3Futm_source=x"),
        ("https://e.org/", "50% off", "https://e.org/50%25%20off"),
        ("https://e.org/view?id=", "a&b#c", "https://e.org/view?id=a%26b#c"),
        ("https://e.org/page#", "a#b", "https://e.org/page#a%23b"),
        ("https://youtu.be/", "5juto2ze8Lg", VIDEO),
    ],
)
def test_ids_are_joined_as_text(base, id, url):
    assert join_url(base, id) == url


@pytest.mark.parametrize(("base", "id"), [("e.org", "a"), ("https://e.org/?utm_id=", "a"), (VIDEO, "")])
def test_joins_that_would_lose_the_id_are_refused(base, id):
    with pytest.raises(InputError):
        join_url(base, id)


@pytest.mark.parametrize("base", ["https://e.org/x", "https://e.org/?id=", "https://e.org/#"])
def test_distinct_ids_give_distinct_urls(base):
    ids = {f"i{a}{b}{c}" for a in ["", *PIECES[:18]] for b in ["", *PIECES[:18]] for c in ["", *"/.#A"]}
    assert len({join_url(base, id) for id in ids}) == len(ids)
