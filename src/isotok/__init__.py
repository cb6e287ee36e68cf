"""Exact, fast LLM tokenizers for every language."""
