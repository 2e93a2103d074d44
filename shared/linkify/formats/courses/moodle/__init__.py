"""Moodle's question banks: `xml_file` reads and writes Moodle XML, and `gift` does so for GIFT."""
