from pathlib import Path

from isotok.checkpoint import configs

NEW_IDS = {0: 0, 10: 1, 20: 2, 30: 3}
SETTINGS = {
    "vocab_size": 50,
    "type_vocab_size": 50,
    "pad_token_id": -1,
    "bos_token_id": None,
    "eos_token_id": [10, 20.0],
    "suppress_tokens": [5, 10, 30],
    "bad_words_ids": [[10, 20], [10, 6]],
    "sequence_bias": [[[20], 10.0]],
    "forced_decoder_ids": [[1, None], [10, 20]],
    "lang_to_id": {"<|en|>": 10},
    "label2id": {"yes": 10},
    "alignment_heads": [[10, 20]],
    "text_config": {"vocab_size": 50, "image_token_index": 20},
    "codec_config": {"vocab_size": 1024, "eos_token_id": 30},
}


def test_ids_and_sizes_change_and_other_numbers_stay():
    assert configs.renumbered(SETTINGS, NEW_IDS.get, (50, 4)) == SETTINGS | {
        "vocab_size": 4,
        "eos_token_id": [1, 2],
        "suppress_tokens": [1, 3],
        "bad_words_ids": [[1, 2]],
        "sequence_bias": [[[2], 10.0]],
        "forced_decoder_ids": [[1, None], [10, 2]],
        "lang_to_id": {"<|en|>": 1},
        "text_config": {"vocab_size": 4, "image_token_index": 2},
    }


def test_a_token_is_not_needed_just_to_be_suppressed():
    assert configs.needed_ids(SETTINGS, 50, Path("config.json")) == {10, 20}
