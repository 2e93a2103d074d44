"""One spelling for each label and each URL."""
