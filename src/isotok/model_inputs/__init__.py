"""Texts as a model takes them: template applied, truncated, padded, with masks."""

from isotok.model_inputs.plan import Plan as Plan
