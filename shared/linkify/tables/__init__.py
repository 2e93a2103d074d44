"""The one reader and the one writer of tables: CSV, TSV, xlsx and JSON Lines."""

from linkify.tables.header import Layout
from linkify.tables.reader import Progress, read_table
from linkify.tables.table import Chunk, Table
from linkify.tables.writer import TableFormat, write_table

__all__ = ["Chunk", "Layout", "Progress", "Table", "TableFormat", "read_table", "write_table"]
