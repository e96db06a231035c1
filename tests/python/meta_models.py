"""Exports and compiles the test models with tinfer.meta on, and holds the programs to eager's
values. A dynamic program runs at other sizes too, and may have no more guards than PyTorch's."""

import argparse
import logging
import runpy
import sys
import warnings
from contextlib import nullcontext
from pathlib import Path

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils._pytree import tree_leaves

import tinfer.meta

MODELS = runpy.run_path(str(Path(__file__).parents[1] / "recorded" / "workloads.py"))["MODELS"]


def build(name):
    """The model, its inputs, and larger ones."""
    torch.manual_seed(0)
    model, inputs = MODELS[name]()
    if hasattr(model, "config"):
        model.config.use_cache = False
    return model.eval(), inputs, {key: enlarged(value) for key, value in inputs.items()}


def dynamic_dims(tensor):
    """The batch and the sequence, or an image's batch alone."""
    return range(2 if tensor.dim() < 4 else 1)


def enlarged(tensor):
    for dim in dynamic_dims(tensor):
        tensor = torch.cat([tensor, tensor.narrow(dim, 0, dim + 1)], dim)
    return tensor


def results(model, inputs):
    return [leaf for leaf in tree_leaves(model(**inputs)) if torch.is_tensor(leaf)]


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


def guards_of(program):
    values = tree_leaves([node.meta.get("val") for node in program.graph.nodes])
    env = next(x for x in values if isinstance(x, FakeTensor)).fake_mode.shape_env
    deferred = [check.expr for checks in env.deferred_runtime_asserts.values() for check in checks]
    return {str(expression) for expression in [guard.expr for guard in env.guards] + deferred}


def static_export(model, inputs, _):
    program = torch.export.export(model, (), inputs)
    for exported in program, program.run_decompositions():
        assert_same(results(exported.module(), inputs), results(model, inputs))


def dynamic_export(model, inputs, larger):
    dims = {key: dict.fromkeys(dynamic_dims(x), torch.export.Dim.AUTO) for key, x in inputs.items()}
    program = torch.export.export(model, (), inputs, dynamic_shapes=dims)
    guards = guards_of(program)
    assert_same(results(program.module(), inputs), results(model, inputs))
    return guards, lambda: assert_same(results(program.module(), larger), results(model, larger))


def with_gradients(model, inputs, weights):
    outputs = results(model, inputs)
    return outputs, torch.autograd.grad(outputs[0].square().mean(), weights, materialize_grads=True)


def compiled_by(backend, dynamic):
    def check(model, inputs, larger):
        torch.compiler.reset()
        compiled = torch.compile(model, backend=backend, dynamic=dynamic)
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        for given in [inputs, larger] if dynamic else [inputs]:
            found, expected = (with_gradients(m, given, weights) for m in (compiled, model))
            assert_same(found, expected)

    return check


WAYS = {
    "export": static_export,
    "dynamic_export": dynamic_export,
    "aot_eager": compiled_by("aot_eager", dynamic=False),
    "dynamic_aot_eager": compiled_by("aot_eager", dynamic=True),
    "inductor": compiled_by("inductor", dynamic=False),
    "dynamic_inductor": compiled_by("inductor", dynamic=True),
}


def attempt(action):
    """Its result, and its exception."""
    try:
        return action(), None
    except Exception as error:
        return None, error


OK, BEYOND_PYTORCH, AT_ONE_SIZE = "ok", "fails without tinfer too", "ok, but as in PyTorch not larger"


def verdict(name, way):
    """One of those three, or what is wrong."""

    def run(switch):
        with switch, torch.compiler.config.patch(force_disable_caches=True):
            return attempt(lambda: WAYS[way](*build(name)))

    ours, error = run(tinfer.meta.enabled())
    if not error and way != "dynamic_export":
        return OK
    theirs, their_error = run(nullcontext())
    if error:
        return BEYOND_PYTORCH if their_error else repr(error)
    (guards, run_larger), (their_guards, their_larger) = ours, theirs or ours
    if len(guards) > len(their_guards):
        return f"has the guards {guards - their_guards}, and lacks {their_guards - guards}"
    if error := attempt(run_larger)[1]:
        return AT_ONE_SIZE if attempt(their_larger)[1] else repr(error)
    return OK


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), metavar="MODEL")
    parser.add_argument("--ways", nargs="+", default=list(WAYS), choices=WAYS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable()
    faults = 0
    for name in options.models:
        for way in options.ways:
            before = tinfer.meta.fallbacks()
            found = verdict(name, way)
            faults += found not in (OK, BEYOND_PYTORCH, AT_ONE_SIZE)
            print(f"{name} {way}: {found}", dict(tinfer.meta.fallbacks() - before), flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
