"""tokenizer.json, as tokenizers 0.23 reads and writes it."""
