"""PyTorch to TFLite, float and int8."""

import math
from collections.abc import Collection

import torch

from bearing_export.bundle.graph import quietly

with quietly():
    import litert_torch
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.tools import flatbuffer_utils
    from ai_edge_quantizer import Quantizer, qtyping


class TfliteGraph:
    suffix = "tflite"

    def __init__(self, network: torch.nn.Module, example: torch.Tensor) -> None:
        litert_torch.config.show_progress = False
        with quietly():
            converted = litert_torch.convert(network, (example,)).model_content()
        model = flatbuffer_utils.read_model_from_bytearray(bytearray(converted))
        graph = model.subgraphs[0]
        # The quantizer picks operators by the names of their outputs, which must then be unique.
        for index, tensor in enumerate(graph.tensors):
            tensor.name = f"t{index}".encode()

        self.layers: dict[str, int] = {}
        # An unrolled LSTM uses the same weights at every step, so a layer is all the operators that share them.
        self._outputs: dict[str, list[str]] = {}
        for operator in graph.operators:
            if model.operatorCodes[operator.opcodeIndex].builtinCode != schema.BuiltinOperator.FULLY_CONNECTED:
                continue
            weights = graph.tensors[operator.inputs[1]]
            if model.buffers[weights.buffer].data is not None:
                # tflite-runtime would otherwise centre int8 inputs on zero, and round twice as coarsely as LiteRT.
                operator.builtinOptions.asymmetricQuantizeInputs = True
                name = f"dense {weights.buffer}"
                self.layers[name] = math.prod(map(int, weights.shape))
                self._outputs.setdefault(name, []).append(f"t{operator.outputs[0]}")
        self.content = bytes(flatbuffer_utils.convert_object_to_bytearray(model))

    def quantized(self, layers: Collection[str]) -> bytes:
        with quietly():
            quantizer = Quantizer(bytearray(self.content))
            quantizer.add_dynamic_config(
                rf"\b({'|'.join(output for name in layers for output in self._outputs[name])})\b",
                qtyping.TFLOperationName.FULLY_CONNECTED,
                num_bits=8,
                # tflite-runtime 2.14 loads per-channel scales without complaint, and then returns garbage.
                granularity=qtyping.QuantGranularity.TENSORWISE,
            )
            result = quantizer.quantize(enable_progress_bar=False, enable_progress_report=False)
        return bytes(result.quantized_model)
