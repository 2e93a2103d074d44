"""Small folders and archives of course files."""

import io
import tarfile
from zipfile import ZIP_DEFLATED, ZipFile


def lesson(title):
    return f"# {title}\n\nWhat there is to know about {title}.\n".encode()


def zipped(members):
    with ZipFile(out := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(members, mode="w:gz", links=()):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return out.getvalue()


def written(folder, members):
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def inside(folder, members):
    return {folder + name: data for name, data in members.items()}


def edx_course(title, secret="none"):
    return {
        "course.xml": f'<course url_name="run" org="Org" course="{title}"/>'.encode(),
        "course/run.xml": f'<course display_name="{title}" lti_passports="[&quot;tool:key:{secret}&quot;]">'
        '<chapter url_name="c" display_name="Numbers"><sequential url_name="s" display_name="Parts">'
        '<vertical url_name="v" display_name="Halves"><problem url_name="p" display_name="Halve">'
        "<p>Halve 8.</p></problem></vertical></sequential></chapter></course>".encode(),
        "policies/run/policy.json": f'{{"course/run": {{"lti_passports": ["tool:key:{secret}"]}}}}'.encode(),
        "static/help.html": b"<html><h1>Help</h1><p>This belongs to the package.</p></html>",
    }
