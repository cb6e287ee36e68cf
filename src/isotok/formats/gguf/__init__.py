"""The tokenizer in a GGUF file, as llama.cpp runs it."""
