"""Where the reference libraries run the same steps differently."""

from isotok.spec.frozen import Record


class Conventions(Record):
    # For storing, converting and verifying a spec. Encoding and decoding never ask for it.
    library: str
    # BPE without an unknown token leaves out a character that it lacks, rather than fail.
    drops_unknown: bool = False
    # Unigram sums 32-bit scores over the whole text, rather than 64-bit ones over each piece.
    scores_whole_text: bool = False
    # Decoding takes the runs between special tokens one by one, even where it skips those.
    skipped_tokens_divide: bool = False
    # Decoding knows a special token by its normalised text, rather than by its id.
    skips_by_text: bool = False
    # Added tokens are treated as in tokenizers even where isotok departs from it on purpose: only
    # special ones are kept from text, the model may yield them, and ByteLevel garbles "Köln".
    verbatim_added_tokens: bool = False
    # No merge crosses what `drops_unknown` left out.
    keeps_gaps: bool = False
    # The longest added token is looked for in the whole text, and then the next in what is left,
    # rather than the leftmost match first.
    longest_added_first: bool = False
    # An added token that takes the white space beside it takes only ASCII's.
    strips_ascii_only: bool = False
    # An added token decodes to its content, even one that the model spells bytes or spaces with.
    added_tokens_decode_as_text: bool = False


TOKENIZERS = Conventions("tokenizers", drops_unknown=True, skips_by_text=True)
TIKTOKEN = Conventions("tiktoken")
SENTENCEPIECE = Conventions("sentencepiece", scores_whole_text=True, skipped_tokens_divide=True)
MISTRAL_COMMON = Conventions("mistral-common", skipped_tokens_divide=True)
LLAMA_CPP = Conventions(
    "llama.cpp",
    drops_unknown=True,
    keeps_gaps=True,
    longest_added_first=True,
    strips_ascii_only=True,
    added_tokens_decode_as_text=True,
)
