"""Dropping the tokens that a corpus does not need. See docs/prune.md."""
