"""Millions of strings in flat arrays, and a hash table of them."""
