"""The bundled voice network as an ONNX model, from the weights in its UBM."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

UNIT = 128  # the core's values are in Q7


class Graph:
    """Values are [steps, channels]."""

    def __init__(self):
        self.nodes = []
        self.constants = []

    def constant(self, values, dtype=np.float32):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def node(self, kind, *inputs, **attributes):
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def integers(self, *values):
        return self.constant(values, np.int64)

    def product(self, values, layer):
        weights, biases = real_layer(layer)
        return self.node("Add", self.node("MatMul", values, self.constant(weights.T)), self.constant(biases))

    def start(self, values):
        return values

    def finish(self, values):
        return values

    layer = product

    def taps(self, values, taps, dilation):
        padded = self.node("Pad", values, self.integers(2 * dilation, 0, 0, 0))
        oldest = self.node("Slice", padded, self.integers(0), self.integers(-2 * dilation))
        middle = self.node("Slice", padded, self.integers(dilation), self.integers(-dilation))
        pairs = zip((oldest, middle, values), taps, strict=True)
        first, second, third = (self.node("Mul", each, self.constant(tap)) for each, tap in pairs)
        return self.node("Add", self.node("Add", first, second), third)


class ConvolutionGraph(Graph):
    """Values are [1, channels, 1, steps], for which ONNX Runtime has fused kernels."""

    def start(self, values):
        return self.node("Transpose", self.node("Unsqueeze", values, self.integers(0, 1)), perm=(0, 3, 1, 2))

    def finish(self, values):
        return self.node("Squeeze", self.node("Transpose", values, perm=(0, 2, 3, 1)), self.integers(0, 1))

    def layer(self, values, layer):
        weights, biases = real_layer(layer)
        return self.node("Conv", values, self.constant(weights[:, :, None, None]), self.constant(biases))

    def taps(self, values, taps, dilation):
        shape = {"group": taps.shape[1], "dilations": (1, dilation), "pads": (0, 2 * dilation, 0, 0)}
        return self.node("Conv", values, self.constant(taps.T[:, None, None]), **shape)


FORMS = {"products": Graph, "convolutions": ConvolutionGraph}


def real_layer(layer):
    return layer.weight * layer.gain[:, None] / 2**17, layer.bias / UNIT


def pooled(graph, voice, features, odds_in_bits):
    weights = graph.node("Sigmoid", graph.node("Mul", odds_in_bits, graph.constant(np.log(2))))
    shares = graph.node("Transpose", graph.node("Div", weights, graph.node("ReduceSum", weights)))
    means = graph.node("MatMul", shares, features)
    squares = graph.node("MatMul", shares, graph.node("Mul", features, features))
    variances = graph.node("Sub", squares, graph.node("Mul", means, means))
    deviations = graph.node("Sqrt", graph.node("Max", variances, graph.constant(2.0**-10)))
    both = graph.node("Concat", means, deviations, axis=1)
    centred = graph.node("Sub", both, graph.constant(voice.centre / 1024))
    return graph.node("Mul", centred, graph.constant(voice.scale / 256))


def build(voice, form):
    """Also returns the names of the nodes that run at each step, which are the ones worth quantising."""
    graph = FORMS[form]()
    values = graph.node("Relu", graph.layer(graph.start("bands"), voice.trunk.first))
    for dilation, taps, layer in voice.trunk.blocks:
        change = graph.layer(graph.taps(values, taps / 4096, dilation), layer)
        values = graph.node("Add", values, graph.node("Relu", change))
    features = graph.node("Relu", graph.layer(values, voice.features))
    odds = graph.layer(values, voice.attention)
    stepwise = [node.name for node in graph.nodes]
    statistics = pooled(graph, voice, graph.finish(features), graph.finish(odds))
    vector = graph.product(statistics, voice.projection)
    inputs = [helper.make_tensor_value_info("bands", onnx.TensorProto.FLOAT, ["steps", 96])]
    outputs = [helper.make_tensor_value_info(vector, onnx.TensorProto.FLOAT, [1, 96])]
    whole = helper.make_graph(graph.nodes, "voice", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), stepwise


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, bands):
        self._left = [{"bands": bands}]

    def get_next(self):
        return self._left.pop() if self._left else None


def session(voice, form, numbers, bands, folder):
    """On one thread. `numbers` is "float", "dynamic int8" or "static int8", which `bands` calibrates."""
    model, stepwise = build(voice, form)
    path = folder / "voice.onnx"
    onnx.save(model, path)
    common = {"nodes_to_quantize": stepwise, "weight_type": quantization.QuantType.QInt8}
    if numbers == "dynamic int8":
        quantization.quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], **common)
    elif numbers == "static int8":
        # On x86 without VNNI, its sums saturate unless the weights give up a bit.
        unsigned = quantization.QuantType.QUInt8
        settings = {"activation_type": unsigned, "reduce_range": True, "per_channel": form == "convolutions"}
        quantization.quantize_static(path, path, _Calibration(bands), **settings, **common)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
