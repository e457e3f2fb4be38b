"""This program takes a GGUF file and a folder, and fills the folder with all that OpenVINO needs of the file."""

import json
import sys
from pathlib import Path

import gguf
import openvino
import openvino_genai
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers

from upsolve.models.embedded.openvino_engine.network import network_of

_LLAMA_3_WORD = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def prepare(weights: Path, folder: Path) -> None:
    folder.mkdir()
    reader = gguf.GGUFReader(weights)
    _tokenizer_of(reader).save(str(folder / "tokenizer.json"))
    end_of_reply = reader.fields["tokenizer.ggml.eos_token_id"].contents()
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": end_of_reply}))
    openvino.save_model(network_of(reader), folder / "openvino_model.xml", compress_to_fp16=False)

    # OpenVINO's own tokenizer splits Granite's text wrongly, but grammars need its vocabulary.
    # It saves itself beside the file that it reads.
    link = folder / "weights.gguf"
    link.symlink_to(weights)
    openvino_genai.Tokenizer(link, enable_save_ov_model=True)
    link.unlink()


def _tokenizer_of(reader: gguf.GGUFReader) -> Tokenizer:
    tokens = reader.fields["tokenizer.ggml.tokens"].contents()
    kinds = reader.fields["tokenizer.ggml.token_type"].contents()
    merges = [tuple(merge.split(" ")) for merge in reader.fields["tokenizer.ggml.merges"].contents()]
    family = reader.fields["tokenizer.ggml.pre"].contents()
    numbers = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(numbers, merges, ignore_merges=family == "smaug-bpe"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(_splitting_steps(family))
    tokenizer.decoder = decoders.ByteLevel()
    control = [token for token, kind in zip(tokens, kinds, strict=True) if kind == gguf.TokenType.CONTROL]
    tokenizer.add_special_tokens([AddedToken(token, special=True) for token in control])
    tokenizer.add_tokens(
        [token for token, kind in zip(tokens, kinds, strict=True) if kind == gguf.TokenType.USER_DEFINED]
    )
    return tokenizer


def _splitting_steps(family: str) -> list[pre_tokenizers.PreTokenizer]:
    if family == "smaug-bpe":
        into_words = pre_tokenizers.Split(Regex(_LLAMA_3_WORD), "isolated")
        return [into_words, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    into_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
    if family == "smollm":
        return [pre_tokenizers.Digits(individual_digits=True), into_bytes]
    return [into_bytes]


if __name__ == "__main__":
    prepare(Path(sys.argv[1]), Path(sys.argv[2]))
