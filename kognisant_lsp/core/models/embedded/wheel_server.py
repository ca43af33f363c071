"""The process that runs the xllamacpp package's server, until its input closes."""

import json
import sys
from pathlib import Path

import xllamacpp

from kognisant_lsp.core.models.embedded import engines
from kognisant_lsp.core.models.embedded.engines import ServerOptions


def serve(options: ServerOptions, key_file: Path) -> xllamacpp.Server:
    params = xllamacpp.CommonParams()
    params.model.path = options.file
    params.model_alias = {options.name}
    params.n_ctx = options.context_tokens
    params.n_parallel = 1
    if not any(device["type"].name.endswith("GPU") for device in xllamacpp.get_device_info()):
        params.n_batch = params.n_ubatch = engines.CPU_BATCH_TOKENS
    params.cache_ram_mib = options.prompt_cache_bytes // 2**20
    params.use_jinja = True
    for name, value in options.sampling.items():
        setattr(params.sampling, name, value)
    params.sampling.reasoning_budget_tokens = engines.REASONING_TOKENS
    params.sampling.reasoning_budget_message = engines.END_OF_REASONING

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key_file.read_text("ascii")]
    params.ui = False
    params.cors_origins = ""
    params.cors_origins_explicit = True
    params.cors_credentials = False

    if options.speculates:
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n = engines.TOKENS_MATCHED
        params.speculative.ngram_simple.size_m = engines.TOKENS_GUESSED
    return xllamacpp.Server(params)


if __name__ == "__main__":
    server = serve(ServerOptions(**json.loads(sys.argv[1])), Path(sys.argv[2]))  # It stops when it is collected.
    sys.stdin.read()
