"""Bayes' rule over words, phones and labels."""
