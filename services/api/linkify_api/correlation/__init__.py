"""The correlation report: where a collection teaches and assesses each standard."""
