"""Seeded random graphs that compute with their own sizes, as exported models do.

A step is kept if it is valid at one binding of the symbols. Those are small, so that sizes meet by
chance there, and the graph holds cases such as `a` against `b` in a broadcast.
"""

import math
import random
import warnings

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper, parser
from real_runs import evaluated

from tinfer.onnx import InferenceError, value_types

SYMBOLS = "abc"
_STEPS = 12
_LARGEST = 500
_INT_MAX = 2**63 - 1
_OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]


class RandomGraph:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice
        self.binding = {symbol: self.pick([1, 2, 2, 3, 3, 4]) for symbol in SYMBOLS}
        self.inputs = {
            f"x{i}": [self.pick([*SYMBOLS * 3, 1, 2, 4]) for _ in range(self.pick([1, 2, 3, 3]))]
            for i in range(3)
        }
        self.nodes, self.constants = [], []
        # The f32 values with their sizes at the binding, and the i64[1] values.
        self.tensors = {name: self._bound(name, self.binding) for name in self.inputs}
        self.sizes = []
        for _ in range(_STEPS):
            while not self._try_step():
                pass

    @property
    def values(self):
        return [name for node in self.nodes for name in node.output]

    @property
    def results(self):
        used = {name for node in self.nodes for name in node.input}
        return [name for name in self.values if name not in used]

    def model(self, outputs, binding=None):
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, self._bound(name, binding or {}))
            for name in self.inputs
        ]
        results = [ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "random", inputs, results, self.constants)
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=9)

    def bindings(self):
        near = [self.binding | {symbol: size} for symbol in SYMBOLS for size in (0, 1, 5)]
        alike = [dict.fromkeys(SYMBOLS, size) for size in (0, 1, 2, 6)]
        far = [{symbol: self.pick([0, 1, 1, 2, 3, 7]) for symbol in SYMBOLS} for _ in range(4)]
        return [self.binding, *near, *alike, *far]

    def feeds(self, binding):
        numbers = np.random.default_rng(0)
        return {
            name: numbers.integers(-2, 3, self._bound(name, binding)).astype(np.float32)
            for name in self.inputs
        }

    def _bound(self, name, binding):
        return [binding.get(size, size) for size in self.inputs[name]]

    def _try_step(self):
        counts = len(self.nodes), len(self.constants), len(self.sizes)
        name = self.pick([*self.tensors, *list(self.tensors)[-2:] * 3])
        made = self.pick(_MOVES)(self, name, len(self.tensors[name]))
        try:
            with warnings.catch_warnings(action="ignore"):
                types = value_types(self.model([], self.binding), strict_mode=True)
            sizes = evaluated(types[made], {})[1]
        except InferenceError:
            sizes = None
        if not sizes or 0 in sizes or len(sizes) > 4 or math.prod(s or 1 for s in sizes) > _LARGEST:
            del self.nodes[counts[0] :], self.constants[counts[1] :], self.sizes[counts[2] :]
            return False
        if None not in sizes:
            self.tensors[made] = sizes
        return True

    def node(self, op, *inputs, outputs=1, **attributes):
        """An input that is no name becomes a constant. Gives one of the outputs."""
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        made = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, names, made, **attributes))
        return self.pick(made)

    def constant(self, elements):
        self.constants.append(
            numpy_helper.from_array(np.array(elements), f"k{len(self.constants)}")
        )
        return self.constants[-1].name

    def tensor(self):
        return self.pick(list(self.tensors))

    def axis(self, rank):
        return self.chance.randrange(-rank, rank)

    def size(self, depth=2):
        """An i64[1] that is a number, a size of a tensor, or arithmetic on those."""
        kind = self.chance.random()
        if kind < 0.15:
            return self.constant([self.pick([-1, 0, 1, 1, 2, 3])])
        if kind < 0.3 and self.sizes:
            return self.pick(self.sizes)
        if kind < 0.7 or not depth:
            name = self.tensor()
            made = self.node(
                "Gather", self.node("Shape", name), [self.axis(len(self.tensors[name]))]
            )
        elif kind < 0.78:
            made = self.node(self.pick(["Div", "Mod"]), self.size(depth - 1), [self.pick([2, 3])])
        elif kind < 0.84:
            made = self.node("Where", self.condition(), self.size(0), self.size(0))
        else:
            op = self.pick(["Add", "Sub", "Sub", "Mul", "Min", "Max"])
            made = self.node(op, self.size(depth - 1), self.size(depth - 1))
        self.sizes.append(made)
        return made

    def condition(self):
        return self.node(self.pick(["Equal", "Less", "Greater"]), self.size(0), self.size(0))

    def scalar(self):
        return self.node("Squeeze", self.size(), [0])

    def shape(self, *choices, rank):
        """Each item is a size, or one of the numbers given."""
        items = [self.pick([None, None, *choices]) for _ in range(rank)]
        return self.node("Concat", *(self.size(1) if i is None else [i] for i in items), axis=0)

    def body(self, text):
        """`$` makes a name unique."""
        return parser.parse_graph(text.replace("$", f"n{len(self.nodes)}_"))


def _slice(g, x, rank):
    start, end = (g.size() if g.pick([0, 1]) else [g.pick(n)] for n in ([0, 1, -2], [-1, _INT_MAX]))
    return g.node("Slice", x, start, end, [g.axis(rank)], [g.pick([1, 1, 2])])


def _slice_backwards(g, x, rank):
    end = g.size() if g.pick([0, 1]) else [-_INT_MAX]
    return g.node("Slice", x, g.size(), end, [g.axis(rank)], [g.pick([-1, -2])])


def _split(g, x, rank):
    axis = g.axis(rank)
    whole = x if g.tensors[x][axis] > 1 else g.node("Concat", x, x, axis=axis)
    return g.node("Split", whole, axis=axis, num_outputs=2, outputs=2)


def _positions(g, x, rank):
    counted = g.node("Range", g.scalar(), g.scalar(), g.pick([1, 1, 2, -1]))
    return g.node("Cast", counted, to=TensorProto.FLOAT)


def _greatest(g, x, rank):
    """ONNX Runtime cannot load a TopK whose K comes straight from a shape that it knows in full."""
    either = g.node("TopK", x, g.node("Abs", g.size()), outputs=2)
    return g.node("Cast", either, to=TensorProto.FLOAT)


def _pool(g, x, rank):
    window = {"kernel_shape": [g.pick([2, 3])], "strides": [g.pick([1, 2, 3])]}
    pads = [g.pick([0, 1]), g.pick([0, 1])]
    return g.node("MaxPool", x, pads=pads, ceil_mode=g.pick([0, 1]), **window)


def _convolution(g, x, rank):
    weight = np.ones((2, 1, g.pick([1, 3])), np.float32)
    signal = g.node("Reshape", x, [0, 1, -1])
    op = g.pick(["Conv", "Conv", "ConvTranspose"])
    weight = weight if op == "Conv" else weight.swapaxes(0, 1)
    return g.node(op, signal, weight, strides=[g.pick([1, 2])], pads=[g.pick([0, 1]), 0])


def _resize(g, x, rank):
    scales = [1] * (rank - 1) + [g.pick([0.5, 1.5, 2])]
    return g.node("Resize", x, "", np.array(scales, np.float32))


def _branch(g, x, rank):
    twice = g.body(f"twice () => ($t) {{ $t = Concat<axis={g.axis(rank)}>({x}, {x}) }}")
    other = g.body(f"other () => ($o) {{ $o = Neg({g.pick([x, g.tensor()])}) }}")
    return g.node("If", g.condition(), then_branch=twice, else_branch=other)


def _loop(g, x, rank):
    body = g.body(f"""grow (int64 $i, bool $go, $carried) => (bool $again, $grown, $each) {{
        $again = Identity($go)
        $grown = Concat<axis={g.axis(rank)}>($carried, {x})
        $each = Neg({x})
    }}""")
    return g.node("Loop", g.scalar(), "", x, body=body, outputs=2)


def _sequence(g, x, rank):
    items = g.node("SplitToSequence", x, axis=g.axis(rank))
    return g.node("ConcatFromSequence", items, axis=g.axis(rank), new_axis=g.pick([0, 1]))


_MOVES = [
    *[lambda g, x, rank: g.node(g.pick(["Add", "Mul", "Max"]), x, g.tensor())] * 4,
    lambda g, x, rank: g.node("Where", g.node("Less", x, g.tensor()), x, g.tensor()),
    lambda g, x, rank: g.node("MatMul", x, g.tensor()),
    lambda g, x, rank: g.node("FusedMatMul", x, g.tensor(), transB=1, domain="com.microsoft"),
    *[lambda g, x, rank: g.node("Concat", x, g.tensor(), axis=g.axis(rank))] * 2,
    _split,
    *[lambda g, x, rank: g.node("Reshape", x, g.shape(-1, 0, rank=g.pick([1, 2, 3])))] * 3,
    lambda g, x, rank: g.node("Reshape", x, g.node("Shape", g.tensor()), allowzero=g.pick([0, 1])),
    lambda g, x, rank: g.node("Flatten", x, axis=g.axis(rank)),
    lambda g, x, rank: g.node("Transpose", x, perm=g.chance.sample(range(rank), rank)),
    lambda g, x, rank: g.node("Unsqueeze", x, [g.axis(rank + 1)]),
    lambda g, x, rank: g.node("Squeeze", x, [g.axis(rank)]),
    *[lambda g, x, rank: g.node("Expand", x, g.shape(1, rank=g.pick([1, 2, 3])))] * 2,
    lambda g, x, rank: g.node("Tile", x, g.shape(1, 1, 2, rank=rank)),
    lambda g, x, rank: g.node("Pad", x, g.shape(0, 1, -1, rank=2), "", [g.axis(rank)]),
    lambda g, x, rank: g.node("ConstantOfShape", g.shape(1, rank=g.pick([1, 2]))),
    lambda g, x, rank: g.node("ReduceSum", x, [g.axis(rank)], keepdims=g.pick([0, 1])),
    lambda g, x, rank: g.node("Gather", x, g.pick([-1, [0, 0]]), axis=g.axis(rank)),
    lambda g, x, rank: g.node("Cast", g.node("NonZero", x), to=TensorProto.FLOAT),
    _greatest,
    *[_slice] * 3,
    _slice_backwards,
    _positions,
    _pool,
    _convolution,
    _resize,
    _branch,
    _loop,
    _sequence,
]
