"""Resolving the name that a user typed to a ModelSpec, with what litellm knows of limits, keys and prices."""

import difflib
import functools
import os
import threading
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from upsolve.cache import digest
from upsolve.config import Confidence, Config, ModelAlias
from upsolve.errors import InputError
from upsolve.models.families import family_of
from upsolve.models.model import ModelSpec
from upsolve.models.own_prompts import read_own_prompts

DEFAULT_TEMPERATURE = 0.2
# At a low temperature a small model answers most repair prompts with the code that it has just written.
EMBEDDED_REPAIR_TEMPERATURE = 0.7
# The embedded models that need no alias, with their weights.
BUILT_IN = {
    "local": "ibm-granite/granite-3.3-2b-instruct:Q8_0",
    "local-critic": "HuggingFaceTB/SmolLM3-3B:Q8_0",
    "local-small": "HuggingFaceTB/SmolLM2-360M-Instruct",
}
# The context of a model for which nobody states one. Few models that are served today have less.
ASSUMED_CONTEXT = 32768
# A model that litellm does not list may well reason, and is given the room to.
_REASONING_TOKENS = 32768
# A small model that rambles is stopped early. A function fits in 400 tokens, but a third of C++ programs do not.
_EMBEDDED_FUNCTION_TOKENS = 400
_EMBEDDED_PROGRAM_TOKENS = 1000
OLLAMA_PROVIDERS = ("ollama", "ollama_chat")
_AZURE_CREDENTIALS = ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_CLIENT_SECRET")
_KEYLESS_PROVIDERS = (*OLLAMA_PROVIDERS, "hosted_vllm", "lm_studio", "llamafile")
_importing = threading.Lock()


@functools.cache
def load_litellm() -> Any:
    with _importing:
        os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
        os.environ.setdefault("LITELLM_LOG", "CRITICAL")
        warnings.filterwarnings("ignore", module="pydantic")  # about litellm's own types
        import litellm

        litellm.suppress_debug_info = True
        return litellm


def is_own_server(alias: ModelAlias) -> bool:
    """Tell whether the alias uses OpenAI's protocol for a model that is not OpenAI's, so litellm adds nothing."""
    return bool(alias.api_base) and alias.model.startswith("openai/") and family_of(alias.model) != "gpt"


def resolve_model(name: str, config: Config, temperature: float | None = None) -> ModelSpec:
    alias = config.models.get(name) or ModelAlias(model=name)
    try:
        prompts = read_own_prompts(alias)
    except InputError as error:
        raise InputError(f"model {name}: {error}") from None
    alias = replace(alias, template=None, repair_template=None, system_prompt=None, system_prompt_file=None)
    if alias.model in BUILT_IN:
        weights = alias.weights or BUILT_IN[alias.model]
        alias = replace(alias, model="local", weights=weights, input_price=0.0, output_price=0.0)
        provider = "local"
        context = alias.context_tokens or 4096
        most = min(_EMBEDDED_FUNCTION_TOKENS, context // 3)
        context_assumed = False
    else:
        if is_own_server(alias):
            provider = "openai"
        else:
            provider = _provider_of(name, alias, config)
        listed = listing_of(alias, provider)
        stated_context = alias.context_tokens or listed.get("max_input_tokens")
        context = stated_context or ASSUMED_CONTEXT
        context_assumed = not stated_context
        most = default_max_tokens(listed, context)
        if alias.input_price is None:
            alias = _with_listed_prices(alias, provider, listed)
    max_tokens = alias.max_tokens or most
    if context_assumed:
        context = max(context, 2 * max_tokens)
    if max_tokens >= context:
        raise InputError(f"model {name}: max_tokens leaves no room in {context} tokens; set context_tokens")
    if temperature is None:
        chosen = alias.temperature
    else:
        chosen = temperature
    return ModelSpec(
        name=name,
        family=(alias.family or family_of(alias.weights or alias.model)).lower(),
        temperature=DEFAULT_TEMPERATURE if chosen is None else chosen,
        max_tokens=max_tokens,
        context_tokens=context,
        alias=alias,
        provider=provider,
        built_in=name in BUILT_IN and name not in config.models,
        repair_temperature=EMBEDDED_REPAIR_TEMPERATURE if provider == "local" and chosen is None else None,
        context_assumed=context_assumed,
        prompts=prompts,
        surroundings=surroundings_of(alias, provider),
    )


def surroundings_of(alias: ModelAlias, provider: str) -> str:
    """Return a hash of what decides who answers, and lies outside the alias.

    That is a file of weights, or litellm's variables for the provider's address, which may hold a password.
    """
    weights = Path(alias.weights or "").expanduser()
    if os.path.isfile(weights):
        with weights.open("rb") as file:
            file.seek(weights.stat().st_size // 2)  # reading gigabytes would take long, and tuning changes them all
            return digest(str(weights.stat().st_size), file.read(1 << 20))[:12]
    prefix = provider.upper().removesuffix("_CHAT")
    addresses = [os.environ.get(f"{prefix}_{name}", "").strip().rstrip("/") for name in ("API_BASE", "BASE_URL")]
    if alias.api_base or not any(addresses):
        return ""
    return digest(*filter(None, dict.fromkeys(addresses)))[:12]


def for_whole_programs(model: ModelSpec) -> ModelSpec:
    """Give an embedded model room for a contest's program or a project's file, unless its alias sets a limit."""
    if not model.embedded or model.alias.max_tokens:
        return model
    return replace(model, max_tokens=min(_EMBEDDED_PROGRAM_TOKENS, model.context_tokens // 3))


def resolve_critic(name: str, config: Config) -> ModelSpec:
    """Resolve a critic's name. An ending such as `@logprob` overrides how its alias obtains a confidence."""
    model, _, ending = name.rpartition("@")
    for way in get_args(Confidence):
        if model and ending == way:
            spec = resolve_model(model, config)
            return replace(spec, alias=replace(spec.alias, confidence=way))
    if model in BUILT_IN or model in config.models:
        raise InputError(f"{name}: unknown way to a confidence; use {', '.join(get_args(Confidence))}")
    return resolve_model(name, config)


def default_max_tokens(listed: dict[str, Any], context: int) -> int:
    if not listed:
        return min(_REASONING_TOKENS, context // 2)
    if listed.get("supports_reasoning"):
        most = _REASONING_TOKENS
    else:
        most = 4096
    return min(most, listed.get("max_output_tokens") or most, context // 3)


def retirement_of(spec: ModelSpec) -> str | None:
    """Return the day on which the provider withdraws the model, if litellm lists one."""
    if spec.embedded or spec.alias.api_base:  # another endpoint may go on serving it
        return None
    return listing_of(spec.alias, spec.provider).get("deprecation_date")


def api_key_for(spec: ModelSpec) -> str | None:
    """Return the key to pass, or None where litellm finds its own. Raise InputError if a needed key is missing."""
    alias = spec.alias
    if alias.api_key_env:
        if not os.environ.get(alias.api_key_env):
            raise InputError(f"model {spec.name} needs a key: set {alias.api_key_env}")
        return os.environ[alias.api_key_env].strip()
    if spec.provider == "azure" and any(map(os.environ.get, _AZURE_CREDENTIALS)):
        return None  # an Azure endpoint is the user's own
    if alias.api_base:
        return "none"  # never send the user's OPENAI_API_KEY to an endpoint of another owner
    litellm = load_litellm()
    provider = litellm.get_llm_provider(alias.model)[1]
    if provider == "openai" and (os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")):
        if os.environ.get("OPENAI_API_KEY"):
            return None
        return "none"
    if provider in _KEYLESS_PROVIDERS:
        missing = []
    else:
        missing = litellm.validate_environment(alias.model)["missing_keys"]
    # Cloud providers also take credentials from files and instance roles, so only plain keys are demanded.
    keys = [variable for variable in missing if variable.endswith("API_KEY")]
    if keys and not any(map(os.environ.get, keys)):
        raise InputError(f"model {spec.name} needs a key: set {' or '.join(keys)}")
    return None


def _provider_of(name: str, alias: ModelAlias, config: Config) -> str:
    litellm = load_litellm()
    try:
        return str(litellm.get_llm_provider(alias.model)[1])
    except litellm.BadRequestError:
        close = difflib.get_close_matches(alias.model, [*BUILT_IN, *config.models, *litellm.model_cost], n=1)
        if close:
            hint = f"did you mean {close[0]}? Otherwise use"
        else:
            hint = "use"
        raise InputError(
            f"unknown model {name!r}; {hint} `local`, an alias from upsolve.toml, "
            "or a litellm name such as openai/gpt-5.4-mini"
        ) from None


def listing_of(alias: ModelAlias, provider: str) -> dict[str, Any]:
    """Return the model's entry in litellm's list, or an empty one if it is not listed."""
    if is_own_server(alias) or provider in OLLAMA_PROVIDERS:  # whoever runs the server chose what the name stands for
        return {}
    prices = load_litellm().model_cost
    bare = alias.model.removeprefix(f"{provider}/")
    for key in (f"{provider}/{bare}", bare):
        if key in prices and str(prices[key].get("litellm_provider")).startswith(provider):
            return dict(prices[key])
    return {}


def is_on_the_price_list(name: str) -> bool:
    """Tell whether litellm lists the name as a paid hosted model. The name is only looked up, never parsed by it."""
    prices = load_litellm().model_cost
    provider, _, bare = name.partition("/")
    listed = prices.get(name)
    if listed is None and prices.get(bare, {}).get("litellm_provider") == provider:
        listed = prices[bare]
    return bool(listed and listed.get("output_cost_per_token"))


def _with_listed_prices(alias: ModelAlias, provider: str, listed: dict[str, Any]) -> ModelAlias:
    if provider in OLLAMA_PROVIDERS:
        return replace(alias, input_price=0.0, output_price=0.0)
    prices = listed_prices(listed)
    if prices:
        return replace(alias, input_price=prices[0], output_price=prices[1])
    return alias


def listed_prices(listed: dict[str, Any]) -> tuple[float, float] | None:
    """Return the dollars for a million tokens read and written, at the first tier where there are several."""
    for rates in (listed, *(listed.get("tiered_pricing") or [])[:1]):
        if "input_cost_per_token" in rates and "output_cost_per_token" in rates:
            return rates["input_cost_per_token"] * 1e6, rates["output_cost_per_token"] * 1e6
    return None
