"""Comparing isotok with the libraries whose ids it promises."""
