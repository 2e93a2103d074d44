import io
import os
from pathlib import Path

import pytest

from linkify.errors import InputError
from linkify.formats.catalog import ConceptRow, LinkRow, ResourceRow
from linkify.formats.catalog_file import read_catalog

URL = "https://e.org/a"


def read(text):
    catalog = read_catalog(io.BytesIO(text.encode()), "c.csv")
    return [*catalog.concepts, *catalog.resources, *catalog.links]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("key\n007", ConceptRow(2, "007")),
        ("key;;\nk;;", ConceptRow(2, "k")),
        ("Label\nSums", ConceptRow(2, "Sums", label="Sums")),
        ("Concept\nID,Name\n1,Sums", ConceptRow(3, "1", label="Sums")),
        ("key,label,aliases,vocabulary\nk,,a; b|c,v", ConceptRow(2, "k", "v", aliases=["a; b", "c"])),
        ('{"key": 1, "aliases": ["a|b", "c"]}', ConceptRow(1, "1", aliases=["a|b", "c"])),
        (f"key,label,url\nk,K,{URL}", ConceptRow(2, "k", label="K")),
        ("key,label,description\nk,K,\nk,,D", ConceptRow(2, "k", label="K", description="D")),
        (f"url\n{URL}", ResourceRow(2, URL)),
        (f"URL;Type;Minutes\n{URL};Video;7,5 min", ResourceRow(2, URL, kind="video", minutes=7.5)),
        (f"url,title,description,topic\n{URL},T,D,x", ResourceRow(2, URL, title="T", text="D")),
        ("id,title\nm#1,T", ResourceRow(2, "m#1", title="T", key="m#1")),
        ("key,text\nk,Solve", ResourceRow(2, "k", text="Solve", key="k")),
        ("From,To\na,b", LinkRow(2, "a", "b")),
        (
            "source,relation,target,vote,score\na,Part of,b,no,50%",
            LinkRow(2, "a", "b", "part_of", False, 0.5),
        ),
    ],
)
def test_the_header_tells_what_is_listed(text, row):
    assert read(text) == [row]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("actor,resource,concept\na,r,c", "line 1: .*linkify upload"),
        ("worker,task,label\na,r,c", "line 1: .*linkify upload"),
        ("student,resource,correct\n1,2,1", "line 1: the column 'student' is unknown"),
        ("key,title,description\nk,t,d", "line 1: these could be concepts or resources"),
        ("key,label,descripton\nk,l,d", "line 1: .*name it 'description'"),
        ("source,relation,target,holds\na,r,b,0", "line 1: the column 'holds' is unknown"),
        ("key,label\nk,A\nk,B", "line 3: this row repeats line 2 with the label 'B'"),
        ("sums\ncode\nloops", "line 2: the header stands below"),
        ("key,description\n,d", "line 2: the key is empty"),
        ("source,target\na,", "line 2: the target is empty"),
        ("source,target,vote\na,b,", "line 2: the vote is empty"),
        ("source,relation,target\na,is/of,b", "line 2: the relation 'is/of'"),
        ("url,kind\na,Concept", "line 2: a resource cannot"),
        ("url\nhttps://me:pw@e.org/", "line 2: .*password"),
        ("url,minutes\na,-1", "line 2: the minutes -1"),
        ("url;minutes\na;1,200", "line 2: .*two ways"),
        ("url;minutes\na;7,5\nb;1.200", "line 3: .*two ways"),
        ("url,minutes\na,3\nTotal,3", "line 3: this row is a total"),
    ],
)
def test_bad_tables_are_refused(text, message):
    with pytest.raises(InputError, match=f"^c.csv, {message}"):
        read(text)


@pytest.mark.parametrize(
    ("graph", "concepts", "links"), [("common-core", 480, 757), ("lecturebank", 208, 913)]
)
def test_published_graphs_are_read_whole(graph, concepts, links):
    folder = Path(os.environ.get("LINKIFY_DATA", "../shared/data"), "graphs", graph)
    if not folder.is_dir():
        pytest.skip("LINKIFY_DATA has no graphs")
    assert len(read_catalog(folder / "concepts.csv").concepts) == concepts
    assert len(read_catalog(folder / "links.csv").links) == links
