"""Counts, smoothing, look-up, the model file and ARPA."""
