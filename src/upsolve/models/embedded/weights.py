"""Finding the GGUF file for an embedded model's weights, and downloading or converting it if need be."""

import json
import logging
import re
from pathlib import Path
from typing import cast

from upsolve.cache import cache_folder, staged
from upsolve.errors import InputError
from upsolve.models.catalog import BUILT_IN
from upsolve.models.embedded.capacity import free_memory, gigabytes, require_disk, require_memory
from upsolve.models.embedded.conversion import Quantisation, convert
from upsolve.models.embedded.hub import HubError, HubFile, download_folder

_PUBLISHED = {
    BUILT_IN["local"]: HubFile("ibm-granite/granite-3.3-2b-instruct-GGUF", "granite-3.3-2b-instruct-Q8_0.gguf"),
    BUILT_IN["local-critic"]: HubFile("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q8_0.gguf"),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_K_M": HubFile(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf"
    ),
}
_HUB_GGUF = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)/(?P<file>.+\.gguf)", re.IGNORECASE)
# The converter knows these families' tokenizers, and no others.
_CHECKPOINT = re.compile(
    r"(?P<repository>\w[\w.-]*/[\w.-]*(?i:smollm[23]|granite-3)[\w.-]*)(?::(?P<quantisation>Q4_0|Q4_K_M|Q8_0))?"
)
_SHARE_OF_CHECKPOINT = {"Q4_0": 0.3, "Q4_K_M": 0.31, "Q8_0": 0.54}

log = logging.getLogger(__name__)


def gguf_file(weights: str) -> Path:
    """`weights` is a GGUF file on disk, OWNER/REPO/FILE.gguf on the hub, or a checkpoint OWNER/REPO[:QUANTISATION]."""
    path = file_at_hand(weights)
    if path:
        return path
    named = _HUB_GGUF.fullmatch(weights)
    if named:
        return _downloaded(weights, HubFile(named["repository"], named["file"]))
    if weights in _PUBLISHED:
        try:
            return _downloaded(weights, _PUBLISHED[weights])
        except HubError as error:
            if not error.refused:
                raise
            log.warning("%s, so the original checkpoint is converted instead", error)
    checkpoint = _CHECKPOINT.fullmatch(weights)
    if checkpoint:
        return _converted(weights, checkpoint)
    raise InputError(
        f"weights {weights!r}: not a file, OWNER/REPO/FILE.gguf, or a SmolLM2, SmolLM3 or Granite 3 repository "
        "(which may end in :Q4_0, :Q4_K_M or :Q8_0)"
    )


def file_at_hand(weights: str) -> Path | None:
    local = Path(weights).expanduser()
    if local.is_file():
        return local
    named = _HUB_GGUF.fullmatch(weights)
    if named:
        return HubFile(named["repository"], named["file"]).cached()
    # A converted file goes first, so that a run does not change files when the hub begins to serve the publisher's.
    checkpoint = _CHECKPOINT.fullmatch(weights)
    if checkpoint and _conversion_of(checkpoint).exists():
        return _conversion_of(checkpoint)
    if weights in _PUBLISHED:
        return _PUBLISHED[weights].cached()
    return None


def _downloaded(weights: str, file: HubFile) -> Path:
    size = file.size()
    require_memory(weights, size, free_memory())
    require_disk(weights, {download_folder(): size})
    log.warning("downloading %s from huggingface.co: %s, once", weights, gigabytes(size))
    return file.fetch()


def _converted(weights: str, checkpoint: re.Match[str]) -> Path:
    quantisation = _quantisation_of(checkpoint)
    target = _conversion_of(checkpoint)
    files = _files_of(checkpoint["repository"])
    sizes = {file: file.size() for file in files}
    to_download = sum(size for file, size in sizes.items() if not file.cached())
    converted_size = sum(sizes.values()) * _SHARE_OF_CHECKPOINT[quantisation]
    require_memory(weights, converted_size, free_memory())
    require_disk(weights, {download_folder(): to_download, target.parent: converted_size})

    if to_download:
        log.warning("downloading %s from huggingface.co: %s, once", checkpoint["repository"], gigabytes(to_download))
    paths = {file.name: file.fetch() for file in files}
    log.warning("converting it to %s: %s, once", target, gigabytes(converted_size))
    try:
        with staged(target) as draft:
            convert(paths, quantisation, draft)
    except (ValueError, KeyError) as error:
        raise InputError(f"weights {weights!r} cannot be converted: {error}; name a GGUF file instead") from None
    return target


def _files_of(repository: str) -> list[HubFile]:
    names = ["config.json", "tokenizer.json", "tokenizer_config.json"]
    if "chat_template" not in json.loads(HubFile(repository, "tokenizer_config.json").fetch().read_bytes()):
        names.append("chat_template.jinja")
    try:
        HubFile(repository, "model.safetensors").size()
        names.append("model.safetensors")
    except HubError as error:
        if not error.refused:
            raise
        index = json.loads(HubFile(repository, "model.safetensors.index.json").fetch().read_bytes())
        names += sorted(set(index["weight_map"].values()))
    return [HubFile(repository, name) for name in names]


def _quantisation_of(checkpoint: re.Match[str]) -> Quantisation:
    return cast(Quantisation, checkpoint["quantisation"] or "Q8_0")


def _conversion_of(checkpoint: re.Match[str]) -> Path:
    name = checkpoint["repository"].replace("/", "--")
    return cache_folder("models") / f"{name}-{_quantisation_of(checkpoint).lower()}.gguf"
