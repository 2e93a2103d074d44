import pytest

from linkify.errors import InputError
from linkify.formats.courses.clips import Cue, clips, url_at
from tests.formats.documents import course, tree, urls, zipped

SRT = "1\n00:00:01,000 --> 00:00:03,000\nThe answer is\n42\n\n2\n00:00:03,000 --> 00:00:06,500\nas we saw.\n"


def speech(text, name="talk.vtt"):
    return " ".join(part.content.text for part in course(name, text.encode()).parts[0].parts)


@pytest.mark.parametrize(
    "text",
    [
        SRT,
        "\ufeff" + SRT.replace("\n", "\r\n"),
        SRT.replace("\n", "\r"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n\n", "\n \n\n\n"),
        SRT.replace(",", ".").replace("\n2\n", "\n")[2:],
        "WEBVTT\n\nSTYLE\n::cue {}\n\n00:01.000 --> 00:03.000 align:start\nThe answer is\n42\n\n"
        "NOTE not spoken\n\nsecond cue\n00:03.000 --> 00:06.500\nas we saw.",
    ],
)
def test_subtitles_read_the_same_however_they_were_saved(text):
    (video,) = course("talk.srt", text.encode()).parts
    assert (video.kind, video.title, video.minutes) == ("video", "talk", 0.11)
    assert tree(video) == [("0:01 The answer is 42 as we saw.", "The answer is 42 as we saw.")]


@pytest.mark.parametrize(
    ("cue", "said"),
    [
        ("<v Ann><i>Hello</i> &amp; <c.red>bye</c></v>", "Hello & bye"),
        ('{\\an8}<font color="red">Hello</font>', "Hello"),
        (">> PROFESSOR: Hello [Music]\n- Bye ♪", "Hello Bye"),
        ("\x1b[32mHello\x1b[0m", "Hello"),
        ("if a <b and b> c, take x[i] in [0, 1]", "if a <b and b> c, take x[i] in [0, 1]"),
    ],
)
def test_only_speech_is_kept(cue, said):
    assert speech(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{cue}\n") == said


def test_rolling_captions_are_given_once():
    text = (
        "WEBVTT\nKind: captions\n\n"
        "00:00.000 --> 00:02.000\n \nso<00:00:00.500><c> today</c>\n\n"
        "00:02.000 --> 00:02.010\nso today\n \n\n"
        "00:02.010 --> 00:04.000\nso today\nwe<00:00:02.500><c> add</c>\n\n"
        "00:04.000 --> 00:04.010\nwe add\n \n\n"
        "00:04.010 --> 00:06.000\nwe add\nfractions\n\n"
        "00:09.000 --> 00:10.000\nfractions\n"
    )
    assert speech(text) == "so today we add fractions fractions"


def test_clips_end_with_a_sentence_or_a_pause_and_lose_nothing():
    cues = [Cue(at, at + 5, f"w{at}" + "." * (at == 60)) for at in range(0, 240, 5) if at != 160]
    parts = clips(cues, "talk")
    assert [part.path for part in parts] == ["#t=0", "#t=65", "#t=165"]
    assert " ".join(part.content.text for part in parts) == " ".join(cue.text for cue in cues)


def test_markup_in_speech_stays_text():
    assert clips([Cue(0, 1, "&lt;script&gt;")], "talk")[0].content.markup == "<p>&lt;script&gt;</p>"


@pytest.mark.parametrize(
    ("video", "clip"),
    [
        (
            "https://www.youtube.com/watch?v=abcdefghijk&t=9",
            "https://www.youtube.com/watch?v=abcdefghijk&t=65",
        ),
        ("https://www.youtube.com/embed/abcdefghijk", "https://www.youtube.com/embed/abcdefghijk?start=65"),
        ("https://vimeo.com/1", "https://vimeo.com/1#t=65s"),
        ("https://example.org/a.mp4?b=c#t=1", "https://example.org/a.mp4?b=c#t=65"),
    ],
)
def test_each_site_has_its_own_way_to_name_a_time(video, clip):
    assert url_at(video, 65) == clip


def test_the_base_url_is_that_of_one_video_or_of_the_folder_of_several():
    site = "https://example.org"
    assert urls("a.srt", SRT.encode(), f"{site}/v.mp4", "clip") == [f"{site}/v.mp4#t=1"]
    both = zipped({"a.mp4.srt": SRT, "b.mp4.srt": SRT})
    assert urls("all.zip", both, site, "clip") == [f"{site}/a.mp4#t=1", f"{site}/b.mp4#t=1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("WEBVTT\n", "no speech"), (SRT.replace("00:00:06", "00:0x:06"), "line 7: .* not a start")],
)
def test_bad_subtitles_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        speech(text)
