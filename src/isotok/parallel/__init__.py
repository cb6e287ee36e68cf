"""Parallel corpora: the same sentences in several languages, from folders, tables or names."""
