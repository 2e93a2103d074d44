"""A copy differs from its source in the changed members, and in nothing else."""

import io
import os
import stat
import tarfile
import tracemalloc
import zipfile

import pytest

from linkify.errors import InputError
from linkify.formats.courses.copying import write_copy
from linkify.formats.courses.folder_copy import copy_to_archive, copy_to_folder
from linkify.formats.source import Source

MEMBERS = {"z.png": bytes(range(256)) * 9, "é/a.md": b"old", ".hidden": b"h", f"{'long' * 40}.md": b"long"}
CHANGES = {"é/a.md": b"new" * 400, f"{'long' * 40}.md": b"", "tags.csv": b"added"}


def copied(data, changes=CHANGES):
    write_copy(Source(io.BytesIO(data), "course"), changes, out := io.BytesIO())
    return out.getvalue()


class WithoutFlag(zipfile.ZipInfo):
    """Named as macOS names it."""

    def _encodeFilenameFlags(self):  # noqa: N802
        return self.filename.encode(), self.flag_bits


class Pipe(io.BytesIO):
    """A zip that is written to this has each member's sizes after its data."""

    def seek(self, *_):
        raise OSError


def zipped(top, member=zipfile.ZipInfo, file=io.BytesIO):
    with zipfile.ZipFile(out := file(), "w") as archive:
        archive.comment = b"Week 1"
        for at, (name, data) in enumerate(MEMBERS.items()):
            info = member(top + name, (2001 + at, 2, 3, 4, 5, 6))
            info.external_attr, info.comment = (stat.S_IFREG | 0o750 + at) << 16, b"note"
            archive.writestr(info, data, zipfile.ZIP_BZIP2 if name == "z.png" else zipfile.ZIP_DEFLATED)
    return out.getvalue()


def in_zip(data):
    with zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8") as archive:
        return archive.comment, [
            (
                one.filename,
                one.date_time,
                one.external_attr,
                one.compress_type,
                one.comment,
                archive.read(one),
            )
            for one in archive.infolist()
        ]


@pytest.mark.parametrize("top", ["", "./", "cours é/"])
@pytest.mark.parametrize("how", [{}, {"member": WithoutFlag}, {"file": Pipe}])
def test_a_zip_keeps_its_order_names_times_and_modes(top, how):
    comment, before = in_zip(source := zipped(top, **how))
    kept_comment, (*after, new) = in_zip(copied(source))
    assert kept_comment == comment
    assert after == [(*one[:-1], CHANGES.get(one[0].removeprefix(top), one[-1])) for one in before]
    assert (new[0], new[-1]) == (f"{top}tags.csv", b"added")
    assert copied(source, {}) == source


def in_tar(data, mode):
    with tarfile.open(fileobj=io.BytesIO(data), mode=f"r:{mode}") as archive:
        return [
            (
                one.name,
                one.mtime,
                one.mode,
                one.uname,
                one.linkname,
                one.isreg() and archive.extractfile(one).read(),
            )
            for one in archive
        ]


@pytest.mark.parametrize("mode", ["", "gz"])
@pytest.mark.parametrize("top", ["", "./course/"])
@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_archive_keeps_its_order_times_modes_and_links(mode, top, form):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{mode}", format=form) as archive:
        for at, (name, data) in enumerate(MEMBERS.items()):
            info = tarfile.TarInfo(top + name)
            info.size, info.mtime, info.mode, info.uname = len(data), 10**9 + at, 0o750 + at, "edx"
            archive.addfile(info, io.BytesIO(data))
        link = tarfile.TarInfo(top + "logo.png")
        link.type, link.linkname = tarfile.SYMTYPE, "z.png"
        archive.addfile(link)
    before, (*after, new) = in_tar(file.getvalue(), mode), in_tar(copied(file.getvalue()), mode)
    assert after == [(*one[:-1], CHANGES.get(one[0].removeprefix(top), one[-1])) for one in before]
    assert (new[0], new[-1]) == (f"{top}tags.csv", b"added")


def test_media_are_neither_unpacked_nor_held_in_memory(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "course.zip", "w") as archive:
        archive.writestr("a.md", "old")
        archive.writestr("film.mp4", bytes(30 * 2**20))
    with path.open("rb") as file, (tmp_path / "copy.zip").open("wb") as out:
        tracemalloc.start()
        write_copy(Source(file, "course.zip"), {"a.md": b"new"}, out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 4 * 2**20
    assert (tmp_path / "copy.zip").stat().st_size == path.stat().st_size


def test_a_zip_that_lists_one_member_many_times_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.md", "old")
        archive.filelist *= 9
    with pytest.raises(InputError, match="overlap"):
        copied(file.getvalue(), {"tags.csv": b""})


@pytest.fixture
def folder(tmp_path):
    for name, data in MEMBERS.items():
        (path := tmp_path / "course" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o640)
        os.utime(path, (10**9, 10**9))
    (tmp_path / "course" / "empty").mkdir()
    (tmp_path / "course" / "alias").symlink_to(tmp_path / "course" / "é")
    (tmp_path / "copy").mkdir()
    return tmp_path / "course"


def test_a_folder_keeps_its_times_modes_and_links(folder):
    copy_to_folder(folder, CHANGES, out := folder.with_name("copy"))
    assert {name: (out / name).read_bytes() for name in MEMBERS | CHANGES} == MEMBERS | CHANGES
    assert {name: (folder / name).read_bytes() for name in MEMBERS} == MEMBERS
    assert {stat.S_IMODE((out / name).stat().st_mode) for name in MEMBERS} == {0o640}
    assert (out / "z.png").stat().st_mtime == 10**9
    assert (out / "empty").is_dir()
    assert (out / "alias").is_symlink()


def test_nothing_is_written_through_a_link(folder):
    with pytest.raises(InputError, match="behind a link"):
        copy_to_folder(folder, {"alias/a.md": b"new"}, folder.with_name("copy"))
    assert (folder / "é/a.md").read_bytes() == b"old"


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "tar"])
def test_a_folder_becomes_an_archive(folder, kind):
    copy_to_archive(folder, CHANGES, out := io.BytesIO(), kind)
    listed = in_zip(out.getvalue())[1] if kind == "zip" else in_tar(out.getvalue(), kind[4:])
    assert {one[0]: one[-1] for one in listed}.items() >= (MEMBERS | CHANGES).items()
