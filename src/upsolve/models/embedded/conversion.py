"""Converting a SmolLM or Granite checkpoint to a quantised GGUF file, without PyTorch.

llama.cpp's own converter needs PyTorch and is not on PyPI, so this drives its `gguf` library directly.
"""

import json
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from upsolve.models.embedded.quantising import K_BLOCK, quantise

Quantisation = Literal["Q4_0", "Q4_K_M", "Q8_0"]

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "granite": gguf.MODEL_ARCH.GRANITE,
}
# llama.cpp's names for the ways in which these families split text before merging it into tokens.
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe", "granite": "refact"}
# Each thread holds a whole tensor as 32-bit numbers, so more threads cost memory.
_THREADS = 2


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    file: Path
    offset: int

    @property
    def part(self) -> str:
        """Return the tensor's role, such as `v_proj` for `model.layers.3.self_attn.v_proj.weight`."""
        return self.name.split(".")[-2]

    def read(self) -> NDArray[np.float32]:
        """numpy has no bfloat16, so the safetensors library cannot load these; it is float32's upper half."""
        halves = np.fromfile(self.file, dtype="<u2", count=math.prod(self.shape), offset=self.offset)
        weights: NDArray[np.float32] = np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)
        return weights.reshape(self.shape)


def convert(files: Mapping[str, Path], quantisation: Quantisation, target: Path) -> None:
    """`files` holds the checkpoint's settings, tokenizer and safetensors, by their names on the hub."""
    config = json.loads(files["config.json"].read_bytes())
    tokenizer = json.loads(files["tokenizer.json"].read_bytes())
    if "chat_template.jinja" in files:
        chat_template = files["chat_template.jinja"].read_text(encoding="utf-8")
    else:
        chat_template = json.loads(files["tokenizer_config.json"].read_bytes())["chat_template"]
    if config["model_type"] not in _ARCHITECTURES:
        raise ValueError(f"its architecture is {config['model_type']}, not SmolLM's or Granite's")

    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer, chat_template)
    shards = [path for name, path in files.items() if name.endswith(".safetensors")]
    _add_tensors(writer, config, [tensor for shard in shards for tensor in _tensors_in(shard)], quantisation)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], chat_template: str
) -> None:
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(ids, key=ids.get)
    kinds = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED for token in added
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def _add_tensors(
    writer: gguf.GGUFWriter, config: dict[str, Any], tensors: list[_Tensor], quantisation: Quantisation
) -> None:
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    def rounded(tensor: _Tensor) -> tuple[str, NDArray[np.generic], gguf.GGMLQuantizationType]:
        weights = tensor.read()
        if tensor.part in rotated:
            # The checkpoint rotates each head's two halves together; llama.cpp rotates neighbours.
            halves = weights.reshape(rotated[tensor.part], 2, -1, weights.shape[1])
            weights = halves.transpose(0, 2, 1, 3).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType[_format_of(tensor, quantisation, config["num_hidden_layers"])]
        name = names.get_name(tensor.name, try_suffixes=(".weight",)) or tensor.name
        return name, quantise(weights, kind), kind

    with ThreadPoolExecutor(_THREADS) as pool:
        for name, blocks, kind in tqdm(pool.map(rounded, tensors), "converting", len(tensors), unit="tensor"):
            writer.add_tensor(name, blocks, raw_dtype=kind)


def _format_of(tensor: _Tensor, quantisation: Quantisation, layers: int) -> str:
    """Tensors that suffer most from rounding get more bits. Q4_K_M names the same ones as llama.cpp does."""
    if len(tensor.shape) == 1:
        return "F32"
    if quantisation == "Q8_0":
        return "Q8_0"
    is_output = tensor.part in ("embed_tokens", "lm_head")
    if quantisation == "Q4_0":
        if is_output:
            return "Q8_0"
        return "Q4_0"
    if tensor.shape[1] % K_BLOCK:
        raise ValueError(f"its rows of {tensor.shape[1]} weights do not divide into Q4_K_M's blocks of {K_BLOCK}")
    if tensor.part in ("v_proj", "down_proj"):
        layer = int(tensor.name.split(".")[2])
        in_the_middle = layers // 8 <= layer < 7 * layers // 8
        if not in_the_middle or (layer - layers // 8) % 3 == 2:
            return "Q6_K"
    if is_output:
        return "Q6_K"
    return "Q4_K"


def _tensors_in(path: Path) -> Iterator[_Tensor]:
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        yield _Tensor(name, tuple(entry["shape"]), path, 8 + header_size + entry["data_offsets"][0])
