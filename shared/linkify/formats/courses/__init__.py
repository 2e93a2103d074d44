"""Question banks, course exports, documents and subtitles.

Each format is a module with these functions, which know nothing of the database:

- `recognise(files) -> list[str]` names the members that are its own.
- `read(files, names) -> Course` reads those members.
- `write(files, names, tags) -> dict[str, bytes]`, where tags can go back, gives the changed and new members.
"""
