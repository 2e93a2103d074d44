"""Vocabularies as other systems write them, and what a reader says that it left out."""

import io

import pytest
from xlsxwriter import Workbook

from linkify.errors import InputError
from linkify.formats import catalog_file
from linkify.formats.registry import read_file
from linkify.schemas.uploads import ImportOptions


def read(data, name="a.csv", vocabulary="v"):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return read_file(file, ImportOptions(filename=name, vocabulary=vocabulary))


def labels(catalog):
    return {concept.key: concept.label for concept in catalog.concepts}


def links(catalog):
    ends = ((link.source, link.relation, link.target) for link in catalog.links)
    return sorted(" ".join(link).replace("/concepts/v/", "") for link in ends)


def workbook(**sheets):
    out = io.BytesIO()
    with Workbook(out) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name.replace("_", " "))
            for at, row in enumerate(text.splitlines()):
                sheet.write_row(at, 0, row.split(","))
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "id,name,parent_id\n1,Cells,\n2,Mitosis,1\n",
        "id,name,parent_id\n2,Mitosis,1.0\n1,Cells,NULL\n",
        "ID;Title;Parent\n1;Cells;0\n2;Mitosis;cells\n",
        "id,title,description,parentId,parent name\n1,Cells,,1,\n2,Mitosis,,1,Cells\n",
        "code,label,uri,broader\n1,Cells,urn:x:1,\n2,Mitosis,,urn:x:1\n",
        "id,value,parent_id,comments\n1,Cells,,\n2,Mitosis,1,\n",
        "id,value,parent_id,description\n1,Cells,,\n2,Mitosis,1,Division\n",
        '{"id": 1, "name": "Cells", "parents": []}\n{"id": 2, "name": "Mitosis", "parents": [1]}\n',
    ],
)
def test_a_parent_column_is_the_hierarchy(text):
    catalog = read(text)
    assert labels(catalog) == {"1": "Cells", "2": "Mitosis"}
    assert (links(catalog), catalog.notes) == (["2 part_of 1"], [])


def test_a_concept_may_have_several_parents_and_prerequisites():
    text = 'key,label,parent,prerequisites\n0,"Acids, bases",,\nb,B,,\nc,C,"Acids, bases","0, b"\nc,,b,\n'
    assert links(read(text)) == ["0 prerequisite_of c", "b prerequisite_of c", "c part_of 0", "c part_of b"]


def test_a_parent_is_in_its_row_s_vocabulary():
    catalog = read("vocabulary,key,parent\nv,a,\nw,a,\nw,b,a\n", vocabulary=None)
    assert links(catalog) == ["/concepts/w/b part_of /concepts/w/a"]


@pytest.mark.parametrize(
    "text",
    [
        "key,label,owner\na,A,x",
        "url,title,owner\nhttps://e.org/a,A,x",
        "source,relation,target,vote,owner\na,part_of,b,1,x",
        "id,value,parent_id,owner\na,A,,x",
        "fullStatement,owner\nA,x",
        "vendor_guid,object_type,title,owner\na,outcome,A,x",
        "Parent ID number,ID number,Short name,owner\n,a,A,x",
    ],
)
def test_columns_and_sheets_that_are_left_out_are_named(text):
    assert read(text).notes == ["Left out the column 'owner'."]
    both = read(workbook(Data=text, Ideas="later"), "a.xlsx")
    assert both.notes == ["Left out the column 'owner'.", "Left out the sheet 'Ideas'."]


def test_open_edx_s_comments_are_named():
    (note,) = read("id,value,parent_id,comments\na,A,,Check this\n").notes
    assert "'comments'" in note


def test_the_header_of_opensalt_s_sample_is_read():
    catalog = read(
        "Identifier,fullStatement,Human Coding Scheme,CFAssociationGroupIdentifier,Is Child Of,IsExactMatchOf\n"
        "x,Life,L,,,https://e.org/life\ny,Cells,L.C,,L,\n"
    )
    assert links(catalog) == ["L same_as uri:https://e.org/life", "L.C part_of L"]
    assert catalog.notes == []


@pytest.mark.parametrize("levels", [("1", "1.1", "1.2"), ("", "", "")])
def test_opensalt_s_workbook_is_read_whole(levels):
    items = "identifier,fullStatement,humanCodingScheme,smartLevel\nx,Life,L,{}\ny,Cells,C,{}\nz,Organs,O,{}"
    data = workbook(
        CF_Doc="identifier,creator,title\nd,A district,Biology",
        CF_Item=items.format(*levels),
        CF_Association="originNodeIdentifier,associationType,destinationNodeURI,destinationNodeIdentifier,"
        "destinationNodeHumanCodingScheme\nx,Is Child Of,,d\ny,Is Child Of,,x\nz,isChildOf,,,L\ny,Precedes,,z\n"
        "y,Exact Match Of,https://e.org/cells,,L",
    )
    catalog = read(data, "a.xlsx")
    assert links(catalog) == [
        "C part_of L",
        "C prerequisite_of O",
        "C same_as uri:https://e.org/cells",
        "O part_of L",
    ]
    assert (catalog.vocabularies[0].title, catalog.notes) == ("Biology", [])


@pytest.mark.parametrize(
    "text",
    [
        '<https://e.org/p1>\ta cell\n<https://e.org/p2>\t"Junk" DNA\tB.2\n',
        '# Biology\r\n<https://e.org/p1>;a cell;\r\n;;\r\n<https://e.org/p2>;"""Junk"" DNA";B.2\r\n',
        'uri,label_fi,label_en,notation\nhttps://e.org/p1,solu,a cell,\nhttps://e.org/p2,,"""Junk"" DNA",B.2\n',
    ],
)
def test_annif_s_vocabularies_are_read(text):
    catalog = read(text, "a.tsv")
    assert labels(catalog) == {"p1": "a cell", "B.2": '"Junk" DNA'}
    assert [concept.uri for concept in catalog.concepts] == ["https://e.org/p1", "https://e.org/p2"]


def test_a_row_of_annif_without_a_uri_is_refused():
    with pytest.raises(InputError, match=r"a\.tsv, line 2: expected a URI and a label"):
        read("<https://e.org/p1>\tcell\ntissue\n", "a.tsv")


@pytest.mark.parametrize("predicate", ["a", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"])
def test_turtle_with_tabs_is_not_annif_s(predicate):
    text = f"<https://e.org/p1>\t{predicate}\t<http://www.w3.org/2004/02/skos/core#Concept> .\n"
    assert read(text, "a.txt").format.startswith("SKOS")


def test_html_entities_in_a_table_of_concepts_are_read_and_survive_an_export():
    catalog = read("label,description\n3 &gt; 2,Use &times;&nbsp;and R&D; &notes; or a<b\nWrite &amp;lt;,\n")
    expected = [("3 > 2", "Use \u00d7\u00a0and R&D; &notes; or a<b"), ("Write &lt;", None)]
    assert next(iter(labels(catalog))) == "3 &gt; 2"
    catalog_file.write(out := io.BytesIO(), catalog, "", "csv")
    for found in (catalog, read(out.getvalue())):
        assert [(one.label, one.description) for one in found.concepts] == expected
