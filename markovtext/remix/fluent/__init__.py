"""Remixes that read well: a walk follows a real sentence, and leaves it only where another fits."""
