"""Small QTI packages and cartridges."""

from html import escape

from linkify.formats.files import Files


def files(members):
    data = {name: text.encode() if isinstance(text, str) else text for name, text in members.items()}
    return Files("course.zip", data, data.__getitem__)


def read(reader, members):
    given = files(members)
    course = reader.read(given, reader.recognise(given))
    places = [part.place for part in course.walk()]
    assert len(places) == len(set(places))
    return course


def outline(parts):
    return [(part.title, outline(part.parts)) if part.parts else part.title for part in parts]


def manifest(resources, contents="", metadata=""):
    return (
        f'<manifest identifier="m"><metadata>{metadata}</metadata><organizations><organization>'
        f"<item>{contents}</item></organization></organizations><resources>{resources}</resources></manifest>"
    )


def resource(identifier, kind, href, inner=""):
    return f'<resource identifier="{identifier}" type="{kind}">{inner}<file href="{href}"/></resource>'


def standards(guid, attributes=""):
    return (
        f"<c:curriculumStandardsMetadataSet{attributes}><c:curriculumStandardsMetadata><c:setOfGUIDs>"
        f"<c:labelledGUID><c:label>About {guid}</c:label><c:GUID>{guid}</c:GUID></c:labelledGUID>"
        "</c:setOfGUIDs></c:curriculumStandardsMetadata></c:curriculumStandardsMetadataSet>"
    )


def item(body, title="Tides", before="", attributes=""):
    """QTI 2."""
    return (
        f'<assessmentItem identifier="same" title="{title}" {attributes}>{before}<itemBody>{body}</itemBody>'
        "<modalFeedback>SECRET</modalFeedback></assessmentItem>"
    )


def material(html):
    return f'<material><mattext texttype="text/html">{escape(html)}</mattext></material>'


def choices(*texts, prompt=""):
    labels = "".join(f"<response_label>{material(text)}</response_label>" for text in texts)
    return f"<response_lid>{material(prompt)}<render_choice>{labels}</render_choice></response_lid>"


def old_item(ident, text, responses="", **fields):
    """QTI 1.2."""
    entries = "".join(
        f"<qtimetadatafield><fieldlabel>{label}</fieldlabel><fieldentry>{entry}</fieldentry></qtimetadatafield>"
        for label, entry in fields.items()
    )
    return (
        f'<item ident="{ident}" title="Question"><itemmetadata><qtimetadata>{entries}</qtimetadata></itemmetadata>'
        f'<rubric view="Scorer">{material("SECRET")}</rubric>'
        f"<presentation>{material(f'<p>{text}</p>')}{responses}</presentation>"
        f"<resprocessing><varequal>SECRET</varequal></resprocessing><itemfeedback>{material('SECRET')}"
        "</itemfeedback></item>"
    )


def quiz(items, title="Quiz"):
    return (
        f'<questestinterop><assessment title="{title}"><section ident="root_section">{items}</section>'
        "</assessment></questestinterop>"
    )
