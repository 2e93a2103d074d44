import io
import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from linkify import limits
from linkify.errors import InputError, LimitError
from linkify.tables import Layout, delimited, read_table, write_table

LAYOUT = Layout({"key": ["id"], "label": ["long name"]}, needs=["key", "label"])
ROWS = [("007", "a b"), ("NA", "é")]
FORMATS = ["csv", "tsv", "xlsx", "jsonl"]


def numbered(data, progress=None):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    with read_table(file, [LAYOUT], "t", progress) as table:
        chunks = list(table.chunks(table.positions(LAYOUT)))
    assert not file.closed
    return [(line, *cells.values()) for chunk in chunks for line, cells in chunk.rows()]


def rows(data):
    return [row[1:] for row in numbered(data)]


def written(columns, format):
    out = io.BytesIO()
    write_table(out, columns, format)
    return out.getvalue()


def workbook(*sheets, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for content in sheets:
        sheet = book.create_sheet()
        for row in content:
            sheet.append(row)
    change(sheet)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "key,label\n007,a b\nNA,é",
        "\ufeffKey;Label\r\n007;a b\r\nNA;é\r\n",
        "ID\tLong_Name\r007\ta b\rNA\té\r",
        "label|key\na b|007\né|NA\n",
        "sep=:\nkey:label\n007:a b\nNA:é\n",
        'My "list, 2nd\nMade:,today\nkey,label\n\n007,a b\n,\n  \nNA,é\n,,,\n',
        ' key , "label" \n "007" , "a b" \n\xa0NA ,é\t\n',
        ",key,label,\n0,007,a b,\n1,NA,é\n",
        "key,label\n007,a b\n\ufeffkey,label\nNA,é\n",
        'key,extra,label\n007,"x\ny",a b\nNA,5" nail,é\n',
        '{"Key": "007", "label": " a b"}\n\n{"label": "é", "Key": "NA", "more": [1]}',
    ],
)
def test_every_way_of_saving_reads_alike(text):
    assert rows(text) == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "t: the file is empty"),
        ("Title\nkey,lable\n", "t, line 2: expected a header with 'key' and 'label'"),
        ("key,label,Label\n", "line 1: the columns 'label' and 'Label'"),
        ("a,b\nkey,label\nc,d\n", "line 2: the header stands below a row of data"),
        ("key,label\na,b\nc,d,e\nf\n", "line 4: the row 'f' has one cell"),
        ("key,label\na,b\nc,d,e\n", "line 3: 'e' stands in column 3"),
        ("key,label,\na,b,c\n", "line 2: 'c' stands in column 3"),
        ('key,label\na,b\nc,"d\ne,f\n', "line 3: a quote opens"),
        ('key,label\nc,"d\ne,"f"\n', "line 2: a quote is left open"),
        (b"key,label\n" + "a,é\n".encode() * 30_000 + b"c,\xe9\n", "line 30002: this is not utf-8"),
        ('{"key": 1, "label": 2}\n{"key": 1,\n', "line 2: expected one JSON object"),
        ('[{"key": 1, "label": 2}]', "line 1: expected one JSON object"),
        ('{"key": 1, "label": 2}\n{"key": 1, "label": [2]}', "line 2: expected text or a number"),
        ('{"key": 123456789012345678901234, "label": 2}', "line 1: the number .* is too long"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_errors_name_the_line_and_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        rows(data)


@pytest.mark.parametrize("block", [1, 7, 2**16])
def test_lines_and_quoted_breaks_survive_any_block_size(monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", block)
    text = 'key,label\na,b\n\nc,"1\n""2"" ,\n3" \nd,e\n'
    assert numbered(text) == [(2, "a", "b"), (4, "c", '1\n"2" ,\n3'), (7, "d", "e")]


def test_progress_adds_up_to_the_size():
    text, steps = "key,label\n" + "a,b\n" * 50_000, []
    numbered(text, steps.append)
    assert sum(steps) == len(text)
    assert len(steps) > 2


@pytest.mark.parametrize("limit", ["FILE_ROWS", "FILE_BYTES"])
def test_limits_are_enforced(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(LimitError):
        rows("key,label\na,b\nc,d\n")


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: cannot"), read_table(tmp_path / "gone.csv", [LAYOUT]):
        pass


def test_the_table_is_found_among_sheets_and_numbers_read_as_typed():
    sheet = [[], ["Title"], [None, "Key", "Label"], [None, 7.0, 0.5], [], [None, "007", True]]
    assert numbered(workbook([["Read me"]], sheet)) == [(4, "7", "0.5"), (6, "007", "true")]


def test_a_merged_cell_holds_for_all_its_rows():
    data = workbook([["key", "label"], ["a", "x"], ["b"]], change=lambda sheet: sheet.merge_cells("B2:B3"))
    assert rows(data) == [("a", "x"), ("b", "x")]


def test_doubtful_workbooks_are_refused():
    table = [["key", "label"], ["a", "b"]]
    with pytest.raises(InputError, match="both hold a table"):
        rows(workbook(table, table))
    with pytest.raises(InputError, match="line 3: the cell B3 holds a formula's error"):
        rows(workbook([*table, ["c", "#N/A"]]))
    with pytest.raises(LimitError, match="stray cells"):
        rows(workbook(table, change=lambda sheet: sheet.cell(30_000, 1_000, "x")))


def test_a_workbook_that_swells_is_refused():
    out = io.BytesIO(workbook([["key", "label"]]))
    with zipfile.ZipFile(out, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 2**25)
    with pytest.raises(LimitError, match="unpacks"):
        rows(out.getvalue())


def test_a_text_shared_by_many_cells_counts_for_each():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet().write_column(0, 0, ["a" * 32_000] * 17_000)
    with pytest.raises(LimitError, match="text unpacks"):
        rows(out.getvalue())


pieces = st.sampled_from([*"=+-@'\",;|\t\n 1aé<&", "_x0041_", "<r>", "</r>", "\u2028"])
cells = st.lists(pieces, min_size=1, max_size=5).map("".join).map(str.strip).filter(bool)


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(table=st.lists(st.tuples(cells, cells), max_size=20))
def test_writing_then_reading_gives_the_same_text(format, table):
    table = [*table, ("-1", "+ve"), ("'=1", "<r>&</r>")]
    assert rows(written(dict(zip(["key", "label"], zip(*table, strict=True), strict=True)), format)) == table


@pytest.mark.parametrize("format", FORMATS)
def test_arrays_and_missing_values_are_written(format):
    data = written({"key": np.array([1, 2]), "label": np.array([0.25, np.nan]), "n": [None, True]}, format)
    assert rows(data) == [("1", "0.25"), ("2", "")]


def test_text_never_becomes_a_formula():
    columns = {"=key": ["=1+1", " @x", "-1", "-1+1", "a;=b"]}
    assert written(columns, "csv") == b"'=key\n'=1+1\n' @x\n-1\n'-1+1\n\"a;=b\"\n"
    sheet = openpyxl.load_workbook(io.BytesIO(written(columns, "xlsx"))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


@pytest.mark.parametrize("values", [np.zeros(2**20), ["a" * 2**15]], ids=["rows", "text"])
def test_what_a_sheet_cannot_hold_is_refused_not_cut(values):
    with pytest.raises(LimitError, match="write CSV"):
        written({"key": values}, "xlsx")
