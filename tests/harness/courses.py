"""A small course in each format that tags can be written into. Each has one part on magnets and one on echoes."""

import tarfile
import zipfile

MAGNET, ECHO = "Why does a compass needle turn near a magnet?", "Does an echo have the pitch of its sound?"
CONCEPTS = "key,label\nPS2.B,Magnets\nPS4.A,Sound\nPS3.A,Heat\n"
PICTURE = bytes(range(256)) * 4
SECRET = "a-passport-that-is-never-stored"


def _moodle_question(name, text, tags=""):
    return f"""  <!-- question: {name} -->
  <question type="essay">
    <name><text>{name}</text></name>
    <questiontext format="html"><text><![CDATA[<p>{text}</p>]]></text></questiontext>{tags}
  </question>
"""


def _qti_item(name, text):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<assessmentItem xmlns="http://www.imsglobal.org/xsd/imsqti_v2p2" identifier="{name}" title="{name}"
    adaptive="false" timeDependent="false">
  <responseDeclaration identifier="RESPONSE" cardinality="single" baseType="string"/>
  <itemBody><p>{text}</p><extendedTextInteraction responseIdentifier="RESPONSE"/></itemBody>
</assessmentItem>
"""


def _qti_resource(name):
    return (
        f'    <resource identifier="{name}" type="imsqti_item_xmlv2p2" href="{name}.xml">\n'
        f'      <file href="{name}.xml"/>\n    </resource>\n'
    )


def _problem(name, text):
    response = '<stringresponse answer="yes"><textline/></stringresponse>'
    return f'<problem display_name="{name}"><p>{text}</p>{response}</problem>'


MOODLE_XML = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n'
    '  <question type="category"><category><text>$course$/top/Physics</text></category></question>\n'
    + _moodle_question("Compass", MAGNET, "\n    <tags><tag><text>easy</text></tag></tags>")
    + _moodle_question("Echo", ECHO)
    + "</quiz>\n"
)
GIFT = f"$CATEGORY: Physics\r\n\r\n// [tag:easy]\r\n::Compass::{MAGNET} {{}}\r\n\r\n::Echo::{ECHO} {{T}}\r\n"
MARKDOWN = {
    "week 1/compass.md": f"---\ntitle: Compass  # As on the site\ntags: [easy]\n---\n\n{MAGNET}\n",
    "week 2/echo.md": f"# Echo\n\n{ECHO}\n",
    "images/needle.png": PICTURE,
}
QTI = {
    "imsmanifest.xml": '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<manifest xmlns="http://www.imsglobal.org/xsd/imscp_v1p1" identifier="physics">\n'
    f"  <organizations/>\n  <resources>\n{_qti_resource('Compass')}{_qti_resource('Echo')}"
    "  </resources>\n</manifest>\n",
    "Compass.xml": _qti_item("Compass", MAGNET),
    "Echo.xml": _qti_item("Echo", ECHO),
    "images/needle.png": PICTURE,
}
OLX = {
    "course.xml": '<course url_name="2030" org="School" course="PHY1"/>',
    "course/2030.xml": '<course display_name="Physics"><chapter url_name="week"/></course>',
    "chapter/week.xml": '<chapter display_name="Week 1"><sequential url_name="quiz"/></chapter>',
    "sequential/quiz.xml": '<sequential display_name="Quiz"><vertical url_name="unit"/></sequential>',
    "vertical/unit.xml": '<vertical display_name="Unit">'
    '<problem url_name="compass"/><problem url_name="echo"/></vertical>',
    "problem/compass.xml": _problem("Compass", MAGNET),
    "problem/echo.xml": _problem("Echo", ECHO),
    "policies/2030/policy.json": f'{{"course/2030": {{"lti_passports": ["tool:key:{SECRET}"]}}}}',
    "static/needle.png": PICTURE,
}


def saved(path, content):
    """A text as a file. Members as a folder, or as the archive that the path's ending names."""
    if not isinstance(content, dict):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, member in content.items():
                archive.writestr(name, member)
    elif path.suffix == ".gz":
        with tarfile.open(path, "w:gz") as archive:
            archive.add(saved(path.with_name("unpacked"), content), "course")
    else:
        for name, member in content.items():
            saved(path / name, member)
    return path


def members(path):
    """The bytes of each file in a folder or an archive."""
    if path.is_dir():
        return {
            one.relative_to(path).as_posix(): one.read_bytes() for one in path.rglob("*") if one.is_file()
        }
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return {one.filename: archive.read(one) for one in archive.infolist() if not one.is_dir()}
    if path.suffix == ".gz":
        with tarfile.open(path) as archive:
            return {one.name: archive.extractfile(one).read() for one in archive if one.isreg()}
    return {"": path.read_bytes()}
