"""Several sequences that belong together: a remix of each sequence in a stretch of the text."""
