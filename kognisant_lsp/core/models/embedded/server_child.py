"""The child process that runs llama.cpp's server."""

import xllamacpp

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded.child import ParentChannel, Payload, run_as_child
from kognisant_lsp.core.models.embedded.machine import llama_cpp_has_a_gpu

# Left alone, a small model can reason in circles for ten minutes on a CPU.
REASONING_TOKENS = 320
# A server stops when it is collected, so it is held here for the life of the process.
_servers: list[xllamacpp.Server] = []


def serve(job: Payload, _: ParentChannel) -> Payload:
    params = xllamacpp.CommonParams()
    params.model.path = job["file"]
    params.model_alias = {job["name"]}
    params.n_ctx = job["context_tokens"]
    params.n_parallel = 1
    # A request can be dropped only between batches, and the default batch takes a CPU over a minute.
    if not llama_cpp_has_a_gpu():
        params.n_batch = params.n_ubatch = 128
    params.cache_ram_mib = job["prompt_cache_bytes"] // 2**20
    params.use_jinja = True
    for name, value in job["sampling"].items():
        setattr(params.sampling, name, value)
    params.sampling.reasoning_budget_tokens = REASONING_TOKENS
    params.sampling.reasoning_budget_message = "\n\nThat is enough thought. I will now act on the request.\n"

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [job["api_key"]]
    params.ui = False
    params.cors_origins = ""
    params.cors_origins_explicit = True
    params.cors_credentials = False

    # An edit mostly repeats code from the prompt, so what followed the last few tokens there is a good guess.
    params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n = 6
    params.speculative.ngram_simple.size_m = 31

    try:
        _servers.append(xllamacpp.Server(params))
    except RuntimeError as error:
        raise ModelError(
            f"llama.cpp could not load {job['file']}, which may be damaged or too large for this machine; "
            f"its log is {job['log']}.",
            detail=str(error),
        ) from error
    return {"address": _servers[0].listening_address}


if __name__ == "__main__":
    run_as_child(serve)
