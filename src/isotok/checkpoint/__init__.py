"""A model's folder, read and rewritten without loading the model or running its code."""

from isotok.checkpoint.model_folder import Checkpoint as Checkpoint
from isotok.checkpoint.model_folder import has_weights as has_weights
from isotok.checkpoint.model_folder import open_checkpoint as open_checkpoint
from isotok.checkpoint.token_tensors import TokenTensor as TokenTensor
