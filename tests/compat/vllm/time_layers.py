"""Times vLLM's layers with and without the plugin, each in a process of its own on one core.

Every call gets text that its process has not seen. A figure is the median CPU time of its calls.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import process_time

from support.shared_data import data_path

CALLS = 25


def measure(folder):
    from support.vllm_layers import config_of, engine_steps, model_folder, outputs, started
    from vllm.renderers import ChatParams, renderer_from_config

    config = config_of(model_folder(folder, data_path("vocab/qwen3"), model_type="qwen3"))
    start = process_time()
    renderer = renderer_from_config(config)
    times = {"Load the tokenizer and renderer": process_time() - start}
    tokenizer = renderer.tokenizer
    chat_params = ChatParams(chat_template_kwargs={"add_generation_prompt": True})

    def respond(prompt_ids, steps, sampling):
        outputs(started(tokenizer, prompt_ids, **sampling), steps)

    def prompt(size):
        return renderer.render_cmpl, [{"prompt": corpus.read(size)}]

    def chat():
        roles = ["user", "assistant"] * 20 + ["user"]
        turns = [{"role": role, "content": corpus.read(300)} for role in roles]
        return renderer.render_chat, [turns], chat_params

    def stream(prompt_size, size, **sampling):
        ids = tokenizer.encode(corpus.read(6 * (prompt_size + size)))
        steps = engine_steps(ids[-size:], sampling.get("logprobs"))
        return respond, ids[-size - prompt_size : -size], steps, sampling

    cases = {
        "Prompt of 300 characters": lambda: prompt(300),
        "Prompt of 20,000 characters": lambda: prompt(20_000),
        "Chat of 41 turns of 300 characters": chat,
        "First token after a prompt of 4,000 tokens": lambda: stream(4000, 1),
        "Stream 500 tokens": lambda: stream(20, 500),
        "Stream 500 tokens with 5 logprobs": lambda: stream(20, 500, logprobs=5),
    }
    for language in ("en", "hi"):
        with data_path(f"mono/{language}.txt").open(encoding="utf-8") as corpus:
            for name, prepare in cases.items():
                times[f"{name}, {language}"] = median(timed(*prepare()) for _ in range(CALLS))
    return times


def timed(job, *arguments):
    start = process_time()
    job(*arguments)
    return process_time() - start


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    results = []
    for switch in "01":
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | {"ISOTOK_VLLM": switch}
            subprocess.run([sys.executable, __file__, folder], env=environment, check=True)
            results.append(json.loads(Path(folder, "times").read_text()))
    print("| Layer | Stock, ms | isotok, ms | Ratio |\n|---|---|---|---|")
    for name, stock in results[0].items():
        mine = results[1][name]
        print(f"| {name} | {stock * 1e3:,.2f} | {mine * 1e3:,.2f} | {stock / mine:.1f} |")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        folder = Path(sys.argv[1])
        (folder / "times").write_text(json.dumps(measure(folder)))
