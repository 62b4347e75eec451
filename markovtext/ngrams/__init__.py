"""Counts, smoothing, look-up and scores."""
