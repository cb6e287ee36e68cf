"""SARF tokenizers, which rewrite morphemes to private-use characters before their BPE."""

from isotok.sarf.maps import make_map, rewriter
from isotok.sarf.spacing import repair_spacing
from isotok.sarf.steps import add_morphemes, morpheme_map

__all__ = ["add_morphemes", "make_map", "morpheme_map", "repair_spacing", "rewriter"]
