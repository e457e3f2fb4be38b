"""A SmolLM or Granite GGUF file as an OpenVINO network, whose own reader does not know Granite.

The weights are widened to eight bits, with one scale a row: that is what the processor multiplies fastest.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gguf
import numpy as np
import openvino
import openvino.opset13 as ops
from numpy.typing import NDArray
from openvino import Node
from openvino.op.util import Variable, VariableInfo

_ROWS_AT_ONCE = 128
# In these architectures every so many layers get no positions. The file does not say so.
_LAYERS_PER_UNROTATED = {"smollm3": 4}


def network_of(reader: gguf.GGUFReader) -> openvino.Model:
    return _Network(reader).model()


class _Network:
    """The graph has the shape that OpenVINO looks for when it replaces attention with its own, paged kind."""

    def __init__(self, reader: gguf.GGUFReader) -> None:
        self._fields = reader.fields
        self._architecture = reader.fields["general.architecture"].contents()
        self._tensors = {tensor.name.removesuffix(".weight"): tensor for tensor in reader.tensors}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            matrices = {name: tensor for name, tensor in self._tensors.items() if len(tensor.shape) == 2}
            self._matrices = dict(zip(matrices, pool.map(_in_eight_bits, matrices.values()), strict=True))
        self._heads = self._setting("attention.head_count")
        self._key_heads = self._setting("attention.head_count_kv")
        self._head_width = self._setting("embedding_length") // self._heads
        self._tokens = _input("input_ids", [-1, -1], np.int64)
        self._mask = _input("attention_mask", [-1, -1], np.int64)
        self._positions = _input("position_ids", [-1, -1], np.int64)
        self._beams = _input("beam_idx", [-1], np.int32)
        self._cosines, self._sines = self._rotations()
        self._remembering: list[Node] = []

    def model(self) -> openvino.Model:
        embeddings = self._matrix("token_embd")
        state = _times(ops.gather(embeddings, self._tokens, 0), self._setting("embedding_scale", 1))
        residual_scale = self._setting("residual_scale", 1)
        for number in range(self._setting("block_count")):
            layer = f"blk.{number}"
            attended = self._attention(self._normalised(state, f"{layer}.attn_norm"), layer, self._rotates(number))
            state = ops.add(state, _times(attended, residual_scale))
            fed = self._feed_forward(self._normalised(state, f"{layer}.ffn_norm"), layer)
            state = ops.add(state, _times(fed, residual_scale))
        state = _times(self._normalised(state, "output_norm"), 1 / self._setting("logit_scale", 1))
        logits = ops.matmul(state, self._matrix("output") if "output" in self._tensors else embeddings, False, True)
        logits.output(0).set_names({"logits"})
        inputs = [self._tokens, self._mask, self._positions, self._beams]
        return openvino.Model([ops.result(logits)], self._remembering, inputs)

    def _rotates(self, number: int) -> bool:
        period = _LAYERS_PER_UNROTATED.get(self._architecture)
        return period is None or (number + 1) % period != 0

    def _attention(self, state: Node, layer: str, rotates: bool) -> Node:
        queries = self._by_head(state, f"{layer}.attn_q", self._heads)
        keys = self._by_head(state, f"{layer}.attn_k", self._key_heads)
        if rotates:
            queries = self._rotated(queries)
            keys = self._rotated(keys)
        values = self._by_head(state, f"{layer}.attn_v", self._key_heads)
        keys = self._for_each_head(self._with_earlier(keys, f"{layer}.keys"))
        values = self._for_each_head(self._with_earlier(values, f"{layer}.values"))
        # Paged attention is causal by itself, and drops the mask.
        mask = ops.unsqueeze(ops.convert(self._mask, np.float32), [1, 2])
        scale = ops.constant(np.float32(self._setting("attention.scale", self._head_width**-0.5)))
        attended = ops.scaled_dot_product_attention(queries, keys, values, mask, scale)
        joined = ops.reshape(ops.transpose(attended, [0, 2, 1, 3]), [0, 0, self._heads * self._head_width], True)
        return self._linear(joined, f"{layer}.attn_output")

    def _feed_forward(self, state: Node, layer: str) -> Node:
        gate = ops.swish(self._linear(state, f"{layer}.ffn_gate"))
        return self._linear(ops.multiply(gate, self._linear(state, f"{layer}.ffn_up")), f"{layer}.ffn_down")

    def _by_head(self, state: Node, name: str, heads: int) -> Node:
        split = ops.reshape(self._linear(state, name), [0, 0, heads, self._head_width], True)
        return ops.transpose(split, [0, 2, 1, 3])

    def _rotations(self) -> tuple[Node, Node]:
        rates = self._setting("rope.freq_base") ** (-np.arange(0, self._head_width, 2) / self._head_width)
        positions = ops.unsqueeze(ops.convert(self._positions, np.float32), [1, 3])
        angles = ops.multiply(positions, np.repeat(rates, 2).astype(np.float32))
        signs = np.resize([-1, 1], self._head_width).astype(np.float32)
        return ops.cos(angles), ops.multiply(ops.sin(angles), signs)

    def _rotated(self, heads: Node) -> Node:
        """Each pair of neighbours turns by an angle that grows with the token's position."""
        neighbours = ops.gather(heads, np.arange(self._head_width) ^ 1, 3)
        return ops.add(ops.multiply(heads, self._cosines), ops.multiply(neighbours, self._sines))

    def _with_earlier(self, heads: Node, name: str) -> Node:
        info = VariableInfo()
        info.variable_id = name
        info.data_type = openvino.Type.f32
        info.data_shape = openvino.PartialShape([-1, self._key_heads, -1, self._head_width])
        variable = Variable(info)
        nothing = ops.constant(np.zeros((1, self._key_heads, 0, self._head_width), np.float32))
        earlier = ops.gather(ops.read_value(nothing, variable), self._beams, 0)
        joined = ops.concat([earlier, heads], 2)
        self._remembering.append(ops.assign(joined, variable))
        return joined

    def _for_each_head(self, shared: Node) -> Node:
        """Several heads share one head of keys and values."""
        copies = [1, 1, self._heads // self._key_heads, 1, 1]
        copied = ops.broadcast(ops.unsqueeze(shared, 2), copies, broadcast_spec="BIDIRECTIONAL")
        return ops.reshape(copied, [0, self._heads, -1, self._head_width], True)

    def _normalised(self, state: Node, name: str) -> Node:
        mean_square = ops.reduce_mean(ops.power(state, np.float32(2)), [-1], True)
        size = ops.sqrt(ops.add(mean_square, np.float32(self._setting("attention.layer_norm_rms_epsilon"))))
        unit = ops.multiply(state, ops.divide(np.float32(1), size))
        return ops.multiply(np.array(self._tensors[name].data), unit)

    def _linear(self, state: Node, name: str) -> Node:
        return ops.matmul(state, self._matrix(name), False, True)

    def _matrix(self, name: str) -> Node:
        levels, scales = self._matrices[name]
        return ops.multiply(ops.convert(ops.constant(levels, shared_memory=True), np.float32), scales)

    def _setting(self, name: str, default: float | None = None) -> Any:
        field = self._fields.get(f"{self._architecture}.{name}")
        if field:
            return field.contents()
        return default


def _in_eight_bits(tensor: gguf.ReaderTensor) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    columns, rows = tensor.shape
    levels = np.empty((rows, columns), np.int8)
    scales = np.empty((rows, 1), np.float32)
    for start in range(0, rows, _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        weights = gguf.dequantize(tensor.data[some], tensor.tensor_type)
        scales[some] = np.abs(weights).max(axis=1, keepdims=True).clip(min=1e-12) / 127
        levels[some] = np.rint(weights / scales[some])
    return levels, scales


def _input(name: str, shape: list[int], kind: type) -> Node:
    parameter = ops.parameter(shape, kind, name=name)
    parameter.output(0).set_names({name})
    return parameter


def _times(node: Node, factor: float) -> Node:
    if factor == 1:
        return node
    return ops.multiply(node, np.float32(factor))
