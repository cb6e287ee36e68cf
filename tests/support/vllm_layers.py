"""vLLM's layers on both sides of the engine, put together without an engine or a server."""

import inspect
import json
import os
from pathlib import Path

# vLLM reads these as it is imported. Without them it reports usage and looks for its own address.
os.environ.update(VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1", VLLM_HOST_IP="127.0.0.1")

import numpy as np
from vllm import SamplingParams
from vllm.config import DeviceConfig, VllmConfig
from vllm.engine.arg_utils import EngineArgs
from vllm.sampling_params import RequestOutputKind
from vllm.v1.engine import EngineCoreOutput, EngineCoreRequest, FinishReason
from vllm.v1.engine.output_processor import OutputProcessor
from vllm.v1.outputs import LogprobsLists

# The option's name depends on vLLM's version.
_NO_STATISTICS = dict.fromkeys(
    {"log_stats", "collect_stats"} & inspect.signature(OutputProcessor).parameters.keys(), False
)


def model_folder(folder, vocabulary, **config):
    """A model without weights. Each new architecture costs vLLM 15 s, so most share one."""
    for path in Path(vocabulary).iterdir():
        (folder / path.name).symlink_to(path)
    shared = {"architectures": ["LlamaForCausalLM"], "max_position_embeddings": 1 << 17}
    (folder / "config.json").write_text(json.dumps(shared | config))
    return str(folder)


def config_of(model, **options):
    """Loads vLLM's plugins too, as its commands do."""
    model_config = EngineArgs(model=model, **options).create_model_config()
    return VllmConfig(model_config=model_config, device_config=DeviceConfig("cpu"))


def started(tokenizer, prompt_ids, **sampling):
    """An output processor with one streaming request."""
    request = EngineCoreRequest(
        request_id="0",
        external_req_id="0",
        prompt_token_ids=list(prompt_ids),
        mm_features=None,
        sampling_params=SamplingParams(output_kind=RequestOutputKind.DELTA, **sampling),
        pooling_params=None,
        arrival_time=0.0,
        lora_request=None,
        cache_salt=None,
        data_parallel_rank=None,
    )
    processor = OutputProcessor(tokenizer, **_NO_STATISTICS)
    processor.add_request(request, None)
    return processor


def engine_steps(ids, logprobs=None):
    """The arguments of `process_outputs` for each id, whose rivals are the ids that follow it."""
    steps = []
    for place, token_id in enumerate(ids):
        output = EngineCoreOutput("0", [token_id])
        step = {"engine_core_outputs": [output]}
        if logprobs:
            rivals = np.array([[ids[(place + n) % len(ids)] for n in range(logprobs + 1)]])
            lists = LogprobsLists(rivals, -np.ones(rivals.shape), np.array([1]), [0])
            if hasattr(output, "new_logprobs"):  # vLLM 0.34
                output.new_logprobs = lists
            else:
                step["packed_logprobs"] = lists
        steps.append(step)
    output.finish_reason = FinishReason.LENGTH
    return steps


def outputs(processor, steps):
    results = (processor.process_outputs(**step).request_outputs for step in steps)
    return [output for result in results for request in result for output in request.outputs]
