"""Texts as a model takes them: template applied, truncated, padded, with masks."""

from isotok._native import Rows as Rows
from isotok.model_inputs.options import Options as Options
from isotok.model_inputs.options import Requests as Requests
from isotok.model_inputs.plan import Plan as Plan
from isotok.model_inputs.result import ModelInputs as ModelInputs
from isotok.model_inputs.texts import columns as columns
from isotok.model_inputs.texts import gather as gather
