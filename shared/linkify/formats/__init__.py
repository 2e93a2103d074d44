"""Other systems' files: books, standards and annotation exports."""
