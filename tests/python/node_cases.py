"""Single nodes written as text, from which models and their feeds are made.

    domain com.microsoft 1
    Attention(f32[a,s,8], None, i64[2]{1,2}, num_heads=2) -> =_? when s <= a

Sizes are numbers or one-letter symbols. Braces hold constants, `#n` for a size that the graph reads
from a shape, or `~n+1` for what is fed at run time. After the arrow comes a mark for each output:
`=` must be known in full, `!` too once it is declared f32, `?` need not be, and `_` is left out.
The default is `=`. Only sizes that meet the condition are tried. A line `graph NAME ...`, in
ONNX's text format, names a value for attributes.
"""

import itertools
import random
import re
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper, parser
from real_runs import DTYPES

_CASE = re.compile(r"(\w+)\((.*?)\)(?: -> ([=!?_]+))?(?: when (.*))?")
_INPUT = re.compile(r"(?:None|(\w+)\[([^]]*)\](?:\{([^}]*)\})?)(?:, |$)")
_STANDARD_OPSET = 21


@dataclass(frozen=True)
class Input:
    dtype: int
    sizes: tuple
    contents: str | None

    @property
    def is_fed(self):
        return self.contents is None or "~" in self.contents

    def array(self, binding):
        """Unless the case says, integers are 0, which is a good index, and the rest are 1."""
        sizes = [binding.get(size, size) for size in self.sizes]
        dtype = helper.tensor_dtype_to_np_dtype(self.dtype)
        if self.dtype == TensorProto.STRING:
            return np.full(sizes, "some words", dtype)
        if not self.contents:
            return np.full(sizes, dtype.kind in "fb").astype(dtype)
        elements = eval(f"[{self.contents.replace('~', '')}]", dict(binding))
        return np.resize(np.array(elements).astype(dtype), sizes)


@dataclass(frozen=True)
class Case:
    text: str
    domain: str
    opset: int
    name: str
    inputs: tuple
    attributes: dict
    marks: str
    condition: str

    @property
    def outputs(self):
        return {f"y{i}": mark for i, mark in enumerate(self.marks) if mark != "_"}

    @property
    def read_sizes(self):
        return sorted(set(re.findall(r"#(\w)", self.text)))

    @property
    def symbols(self):
        sizes = [size for given in self.inputs if given for size in given.sizes]
        return sorted({size for size in sizes if isinstance(size, str)}.union(self.read_sizes))

    def bindings(self):
        """Sizes that differ, then each symbol at 0, 1 and 2, then random ones."""
        chance = random.Random(self.text)
        symbols = self.symbols

        def drawn(sizes, **fixed):
            tries = ({s: chance.choice(sizes) for s in symbols} | fixed for _ in range(200))
            return itertools.islice((b for b in tries if eval(self.condition, dict(b))), 1)

        found = [*drawn(range(3, 9)), *drawn(range(3, 9)), *drawn([1]), *drawn([3])]
        for symbol, size in itertools.product(symbols, range(3)):
            found += drawn(range(1, 7), **{symbol: size})
        for _ in range(6):
            found += drawn([0, 1, 1, 2, 5])
        return list({tuple(binding.items()): binding for binding in found}.values())

    def model(self, binding=None):
        """With a binding, the inputs' sizes are numbers."""
        binding = binding or {}
        graph = helper.make_graph([], "case", [], [])

        def add_input(name, dtype, sizes):
            sizes = [binding.get(size, size) for size in sizes]
            graph.input.append(helper.make_tensor_value_info(name, dtype, sizes))

        for symbol in self.read_sizes:
            add_input(f"long_{symbol}", TensorProto.FLOAT, [symbol])
        for i, given in enumerate(self.inputs):
            if given and given.is_fed:
                add_input(f"x{i}", given.dtype, given.sizes)
            elif given and "#" in given.contents:
                _add_read_sizes(graph, f"x{i}", given)
            elif given:
                elements = given.array({}).flatten()
                graph.initializer.append(
                    helper.make_tensor(f"x{i}", given.dtype, given.sizes, elements)
                )
        inputs = [f"x{i}" if given else "" for i, given in enumerate(self.inputs)]
        outputs = [f"y{i}" if mark != "_" else "" for i, mark in enumerate(self.marks)]
        graph.node.append(
            helper.make_node(self.name, inputs, outputs, domain=self.domain, **self.attributes)
        )
        for name, mark in self.outputs.items():
            output = graph.output.add(name=name)
            if mark == "!":
                output.type.tensor_type.elem_type = TensorProto.FLOAT
        opsets = {"": _STANDARD_OPSET, self.domain: self.opset}
        imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
        return helper.make_model(graph, opset_imports=imports, ir_version=10)

    def feeds(self, binding):
        fed = {f"x{i}": x.array(binding) for i, x in enumerate(self.inputs) if x and x.is_fed}
        return fed | {f"long_{s}": np.zeros(binding[s], np.float32) for s in self.read_sizes}


def _add_read_sizes(graph, name, given):
    def add_constant(label, elements):
        graph.initializer.append(numpy_helper.from_array(np.array(elements, np.int64), label))

    parts = []
    for i, element in enumerate(given.contents.split(",")):
        parts.append(f"{name}_{i}")
        if element.startswith("#"):
            graph.node.append(helper.make_node("Shape", [f"long_{element[1:]}"], parts[-1:]))
        else:
            add_constant(parts[-1], [int(element)])
    add_constant(f"{name}_sizes", given.sizes)
    graph.node.extend(
        [
            helper.make_node("Concat", parts, [f"{name}_row"], axis=0),
            helper.make_node("Reshape", [f"{name}_row", f"{name}_sizes"], [f"{name}_long"]),
            helper.make_node("Cast", [f"{name}_long"], [name], to=given.dtype),
        ]
    )


def read_case(text, domain, opset, graphs):
    name, arguments, marks, condition = _CASE.fullmatch(text).groups()
    inputs = []
    while given := _INPUT.match(arguments):
        dtype, sizes, contents = given.groups()
        sizes = tuple(int(s) if s.isdigit() else s for s in re.findall(r"\w+", sizes or ""))
        inputs.append(dtype and Input(DTYPES[dtype], sizes, contents))
        arguments = arguments[given.end() :]
    attributes = eval(f"dict({arguments})", dict(graphs))
    return Case(
        text, domain, opset, name, tuple(inputs), attributes, marks or "=", condition or "True"
    )


def read_cases(path):
    cases, graphs = [], {}
    for line in re.sub(r"\n +", " ", path.read_text()).splitlines():
        if line.startswith("domain "):
            _, domain, opset = line.split()
            domain = "" if domain == "ai.onnx" else domain
        elif line.startswith("graph "):
            graph = parser.parse_graph(line.removeprefix("graph "))
            graphs[graph.name] = graph
        elif line and not line.startswith("#"):
            cases.append(read_case(line, domain, int(opset), graphs))
    return cases
