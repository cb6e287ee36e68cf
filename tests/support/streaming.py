"""Runs a stream to its end."""


def pushes(tokenizer, prompt, ids, **options):
    """What each push gives, and then the flush."""
    stream = tokenizer.stream(prompt, **options)
    return [*map(stream.push, ids), stream.flush()]


def streamed(tokenizer, prompt, ids, **options):
    return "".join(pushes(tokenizer, prompt, ids, **options))
