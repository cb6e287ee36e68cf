"""Other libraries' interfaces, on isotok's engine."""
