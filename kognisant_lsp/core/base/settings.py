"""Every setting, with its default and meaning. The reference in the docs is generated from these models."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator


def _http_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be an address such as http://localhost:11434")
    return parts.geturl()


Url = Annotated[str, AfterValidator(_http_address)]
Count = Annotated[int, Field(ge=1, strict=True)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Gigabytes = Annotated[float, Field(gt=0, allow_inf_nan=False)]
ToolProtocol = Literal["auto", "native", "text", "schema"]
Profile = Literal["small", "lean", "full"]
ProviderName = Literal[
    "anthropic", "azure", "deepseek", "gemini", "groq", "mistral", "moonshot", "openai", "openrouter", "xai"
]
Mode = Literal["execute", "plan"]
Autonomy = Literal["ask", "draft", "full"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class ModelSettings(Section):
    name: str = Field(default="auto", min_length=1)
    """The model's name on its server. With `api = "embedded"`: `auto`, a name from the catalogue, or a GGUF file."""
    provider: ProviderName | None = None
    """Who hosts it. The address, the API, the key's variable and, without a `name`, a model follow from this."""
    base_url: Url | None = None
    """The server's address, with or without `/v1`. Needed unless there is a `provider`, or `api` is `embedded`."""
    api: Literal["openai", "responses", "anthropic", "ollama", "embedded"] | None = None
    """How to talk to it; `openai` is the chat completions API. Unset, the provider decides, or the server is asked."""
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    api_key: SecretStr | None = None
    """The key itself, for editors that keep it in a secret store. In files, use `api_key_env`."""
    context_tokens: Annotated[int, Field(ge=512)] | None = None
    """The context window. Unset, the server is asked."""
    tool_protocol: ToolProtocol = "auto"
    """How tool calls travel: in the API's own fields (`native`), as `text`, or by `schema`."""
    slots: Count | None = None
    """Requests that its server takes at once. Unset: what a local server reports or 1, and 4 for a hosted one."""
    profile: Profile | None = None
    """How much the model can take on: `small`, `lean` or `full`. Unset, its size and where it runs decide."""
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How hard it reasons. Each model takes only some of these. Unset, its own default holds."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """The temperature of every request, where the model takes one."""
    max_output_tokens: Annotated[int, Field(ge=16)] | None = None
    """The most tokens in a reply, reasoning included. Unset: 32,000, or the model's own limit if that is lower."""
    headers: dict[str, str] = Field(default={}, repr=False)
    """Sent with every request to it. `${NAME}` stands for a variable of your own."""

    def __hash__(self) -> int:
        return hash((self.name, self.base_url))  # The generated hash would fail on `headers`.

    @field_validator("provider", "profile", "effort", mode="before")
    @classmethod
    def _in_any_case(cls, choice: object) -> object:
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("headers", mode="before")
    @classmethod
    def _from_an_empty_lua_table(cls, headers: object) -> object:
        return {} if headers == [] else headers

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.api == "embedded" and self.provider:
            raise ValueError("the embedded model has no provider")
        if self.provider == "azure" and (self.base_url is None or self.name == "auto"):
            raise ValueError("azure needs your resource's address as base_url, and your deployment as name")
        if self.base_url is None and self.provider is None and self.api != "embedded":
            raise ValueError('a model needs a base_url, a provider, or api = "embedded"')
        return self


class ActionSettings(Section):
    title: str = Field(min_length=1)
    """What the editor's code-action menu shows."""
    prompt: str = Field(min_length=1)
    """The instruction for the model."""
    kind: Literal["rewrite", "answer", "task"] = "rewrite"
    """`rewrite` replaces the code, `answer` only replies, and `task` gets tools and may change any file."""


class McpServerSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str | None = None
    """The program to start, for a server that talks over stdio. No shell reads it."""
    args: list[str] = []
    """Its arguments."""
    env: dict[str, str] = {}
    """Its environment, beside `PATH`, `HOME` and their like. `${NAME}` stands for a variable of your own."""
    cwd: str | None = None
    """The folder that it runs in. Unset: the project if it is trusted, or else an empty folder."""
    url: Url | None = None
    """The address of a server that talks streamable HTTP."""
    headers: dict[str, str] = {}
    """Sent with every request to `url`. `${NAME}` stands for a variable of your own."""
    type: Literal["stdio", "http", "streamable-http"] | None = None
    """Not needed: `command` or `url` says which it is."""
    disabled: bool = False
    """Whether to leave it out."""
    start_seconds: Seconds = 30
    """How long it may take to start and list its tools."""
    call_seconds: Seconds = 120
    """How long one call may take."""

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a command or a url")
        if self.headers if self.command else (self.args or self.env or self.cwd):
            raise ValueError("args, env and cwd go with a command, and headers with a url")
        return self


class AgentSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str | None = None
    """The program that speaks ACP on its standard input and output: a name on `PATH`, or a whole path."""
    args: list[str] = []
    """Its arguments."""
    env: dict[str, str] = {}
    """Variables to give it, such as its key. `${NAME}` stands for a variable of your own."""
    state: list[str] = []
    """The folders in which it keeps its sign-in and sessions. It can change these, and nothing else but the draft."""
    read: list[str] = []
    """Other files and folders that it may read. One inside `state` is kept from being changed."""
    options: dict[str, str] = {}
    """Values for its own options of a session, such as `model`."""
    start_seconds: Seconds = 90
    """How long it may take to start and open its session."""
    silence_seconds: Seconds = 900
    """How long it may send nothing during a turn."""


class Settings(Section):
    models: list[ModelSettings] = []
    """The pool; the first is the default. Empty, running local servers are used, then the embedded model."""
    model: str | None = None
    """The model to start with: one of the pool, one on a running local server, an embedded one, or an agent."""
    agents: dict[Annotated[str, Field(min_length=1, max_length=64)], AgentSettings] = {}
    """Outside agents by name, to choose as a model is chosen. Each has a `command`, unless its name is a known one."""
    discover: list[Url] | None = None
    """Where to look for running servers. Unset: `OLLAMA_HOST`, and the ports of Ollama, llama.cpp and LM Studio.

    Empty, no outside agent is looked for either.
    """
    allow_cloud_failover: bool = False
    """Whether a hosted model of the pool may stand in for a local one that is failing."""
    mode: Mode = "execute"
    """`plan` offers no tool that edits, and drops what a command writes."""
    autonomy: Autonomy = "draft"
    """`ask` shows each edit and waits, `draft` ends in a proposal, and `full` applies it if its check allows."""
    trusted: bool = False
    """Whether the project's own settings and pipelines count. Only the editor or `/trust` sets it."""
    max_steps: Count = 24
    """Model requests in a turn before the model is asked whether work remains."""
    max_steps_hard: Count = 96
    """Model requests in a turn, whatever it answers."""
    step_check: bool = True
    """Whether to ask at `max_steps`. Off, the turn stops there."""
    turn_budget_dollars: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """A turn that has cost this much, at list prices, stops before its next request."""
    turn_budget_tokens: Count | None = None
    """The same in tokens, sent and received. It also holds for a model whose price is not known."""
    max_retries: Count = 3
    """Attempts at a model request, the first included."""
    timeout_seconds: Seconds | None = None
    """The longest silence from a model. Unset, it depends on the kind of request and on where the model runs."""
    check_command: str | None = None
    """Runs on a changed draft before it is proposed, such as `pytest -q`."""
    check_seconds: Seconds = 120
    """How long one run of it may take."""
    evidence_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 60
    """How long the check may be run again behind a proposal, to learn which hunks it needs. 0 turns that off."""
    sampling_tries: Count = 6
    """Samples of a rewrite or a fix whose check fails, the first included."""
    sampling_seconds: Seconds = 300
    """After this long, no further sample is started."""
    ask_before_commands: bool = False
    """Whether a confined command asks too, unless it is the check or is allowed."""
    allow_commands: list[str] = []
    """Confined commands that still run unasked then. `pytest` also allows `pytest -q`, but not `pytest; rm x`."""
    sandbox_network: list[str] = []
    """The project folders whose sandboxed commands may use the network."""
    sandbox: Literal["auto", "overlay", "bound_copy", "restricted_copy", "bare_copy"] = "auto"
    """The strongest method to try for running commands on the draft. A `bare_copy` confines nothing."""
    sandbox_read: list[str] = []
    """Files and folders that confined commands may read, beside the project, the system and toolchains."""
    sandbox_memory_gb: Gigabytes | None = None
    """The most memory that a command on the draft may use. Unset: half of the machine's."""
    sandbox_processes: Count = 512
    """The most processes that such a command may have at once."""
    sandbox_copy_gb: Gigabytes = 5
    """The most that a copy of the project may take on disk, where commands run on one."""
    mcp_servers: dict[Annotated[str, Field(min_length=1, max_length=64)], McpServerSettings] = {}
    """MCP servers whose tools the model may call, by name: each has a `command` and `args`, or a `url`."""
    allow_mcp_tools: list[str] = []
    """MCP tools that are called unasked, as `SERVER/TOOL`. `*` stands for any text, as in `docs/*`."""
    swarm_models: list[str] = []
    """The models of the pool that share a swarm's tasks, by name. Empty, the turn's own model does them all."""
    swarm_steps: Count = 240
    """Model requests in a swarm, all its workers together."""
    swarm_tokens: Count = 2_000_000
    """Tokens in a swarm, sent and received, all its workers together."""
    tick_seconds: Seconds = 10
    """How often pipelines' triggers are looked at."""
    system_prompt: str | None = None
    """Replaces the built-in system prompt."""
    instructions: str | None = None
    """Sent after files such as `AGENTS.md` with every request about the project."""
    learning: bool = True
    """Whether to derive rules from what you reject and change."""
    rewrite_reasoning: bool = False
    """Whether a local model may reason before a code action or inline edit, which is slower."""
    prefill: bool = True
    """Whether a local model is loaded, and reads the start of the request, while you type in a prompt."""
    actions: list[ActionSettings] = []
    """Code actions of your own, offered beside the built-in ones."""
