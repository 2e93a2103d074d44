"""The stated limits. Past one, input is refused before any work is done on it."""

NAME_LENGTH = 100
KEY_LENGTH = 500
TITLE_LENGTH = 5_000
TEXT_LENGTH = 1_000_000
URL_LENGTH = 2_000
REASON_LENGTH = 1_000
ALIASES = 200
SUGGESTIONS = 100
"""Suggested resources of one actor that wait for an admin."""
SUGGESTION_TEXT_LENGTH = 10_000

PAGE_SIZE = 1_000
BATCH_SIZE = 200
RECOMMENDATIONS = 50
"""In one list."""
REPLACED_LINKS = 100_000
"""Links, sources and targets, each, in one replacement."""
REPLACED_REASONS = 5_000
TRUSTED_ACTORS = 100

UNFINISHED_JOBS = 20
"""Of one actor. As many of its ended jobs keep their files."""
JOB_ATTEMPTS = 5
JOB_FILE_SECONDS = 86_400
"""For which an ended job keeps its file."""

JSON_BYTES = 8 * 2**20
"""A call takes less if its fields cannot fill that."""
JSON_FIELDS = 200
QUERY_PARAMETERS = 500
FORM_BYTES = 64 * 2**10
FILE_BYTES = 2 * 2**30
FILE_ROWS = 50_000_000
DOCUMENT_BYTES = 256 * 2**20
"""A book's text, unpacked, or a JSON, Turtle or XML file: these are read whole."""
UNPACKED_BYTES = 4 * 2**30
"""What is read of a zip, or the whole of a gzipped tar archive."""
ARCHIVE_MEMBERS = 500_000
FOLDER_DEPTH = 40
FRONT_MATTER_LENGTH = 100_000
HTML_NESTING = 200
FORMULA_LENGTH = 10_000
"""Longer LaTeX stays as it was written."""
NESTING = 100
"""Levels of XML, of JSON, and of a vocabulary's hierarchy."""
MATRIX_CELLS = 100_000_000
IMPORT_COLLECTIONS = 1_000
