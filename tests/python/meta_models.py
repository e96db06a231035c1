"""Exports and compiles the test models with tinfer.meta on, and holds the programs to eager's
values. A dynamic program runs at other sizes too, and may have no more guards than PyTorch's."""

import argparse
import inspect
import logging
import runpy
import sys
import warnings
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path

import torch
from torch._prims_common import suggest_memory_format
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils._pytree import tree_leaves

import tinfer.meta


@cache
def models():
    """They need torchvision, which not each release has."""
    found = runpy.run_path(str(Path(__file__).parents[1] / "recorded" / "workloads.py"))["MODELS"]

    def channels_last():
        model, inputs = found["resnet"]()
        order = {"memory_format": torch.channels_last}
        return model.to(**order), {"x": inputs["x"].to(**order)}

    return found | {"channels_last": channels_last}


def build(name):
    torch.manual_seed(0)
    model, inputs = models()[name]()
    for part in model.modules():
        if hasattr(part, "config"):
            part.config.use_cache = False
    if len(inputs) == 1:  # export takes it by its name
        inputs = dict(
            zip(inspect.signature(model.forward).parameters, inputs.values(), strict=False)
        )
    return model.eval(), inputs


def dynamic_dims(inputs):
    """The batch and the sequence, or the batch and the sides of an image."""
    rank = next(iter(inputs.values())).dim()
    return [0, 1] if rank < 4 else [0, *range(2, rank)]


def enlarged(inputs, dim):
    def half_again(x):
        larger = torch.cat([x, x.narrow(dim, 0, x.size(dim) // 2)], dim)
        return larger.contiguous(memory_format=suggest_memory_format(x))

    return {key: half_again(x) for key, x in inputs.items()}


def results(model, inputs):
    return [leaf for leaf in tree_leaves(model(**inputs)) if torch.is_tensor(leaf)]


def assert_same(found, expected):
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


def guards_of(program):
    values = tree_leaves([node.meta.get("val") for node in program.graph.nodes])
    env = next(x for x in values if isinstance(x, FakeTensor)).fake_mode.shape_env
    deferred = [check.expr for checks in env.deferred_runtime_asserts.values() for check in checks]
    return {str(expression) for expression in [guard.expr for guard in env.guards] + deferred}


def attempt(action):
    """Its result, and its exception."""
    try:
        return action(), None
    except Exception as error:
        return None, error


def static_export(model, inputs):
    program = torch.export.export(model, (), inputs)
    assert_same(results(program.module(), inputs), results(model, inputs))


def decomposed_export(model, inputs):
    program = torch.export.export(model, (), inputs).run_decompositions()
    assert_same(results(program.module(), inputs), results(model, inputs))


def dynamic_export(model, inputs):
    """The guards, and the dims that the program's own checks let grow."""
    automatic = dict.fromkeys(dynamic_dims(inputs), torch.export.Dim.AUTO)
    program = torch.export.export(
        model, (), inputs, dynamic_shapes=dict.fromkeys(inputs, automatic)
    )
    guards, free, module = guards_of(program), set(), program.module()
    assert_same(results(module, inputs), results(model, inputs))
    for dim in automatic:
        larger = enlarged(inputs, dim)
        found, refusal = attempt(partial(results, module, larger))
        if not refusal:
            assert_same(found, results(model, larger))
            free.add(dim)
    return guards, free


def with_gradients(model, inputs, weights):
    outputs = results(model, inputs)
    return outputs, torch.autograd.grad(outputs[0].square().mean(), weights, materialize_grads=True)


def compiled_by(backend, dynamic):
    def check(model, inputs):
        torch.compiler.reset()
        compiled = torch.compile(model, backend=backend, dynamic=dynamic)
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        for given in [inputs, enlarged(inputs, 0)] if dynamic else [inputs]:
            found, expected = (with_gradients(m, given, weights) for m in (compiled, model))
            assert_same(found, expected)

    return check


WAYS = {
    "export": static_export,
    "decomposed_export": decomposed_export,
    "dynamic_export": dynamic_export,
    "aot_eager": compiled_by("aot_eager", dynamic=False),
    "dynamic_aot_eager": compiled_by("aot_eager", dynamic=True),
    "inductor": compiled_by("inductor", dynamic=False),
    "dynamic_inductor": compiled_by("inductor", dynamic=True),
}


def verdict(name, way):
    """Whether the model does as well with tinfer.meta as without, and the words for it."""

    def run(switch):
        with switch, torch.compiler.config.patch(force_disable_caches=True):
            return attempt(lambda: WAYS[way](*build(name)))

    ours, error = run(tinfer.meta.enabled())
    if not (ours or error):
        return True, "ok"
    theirs, their_error = run(nullcontext())
    if error:
        return bool(their_error), "fails without tinfer too" if their_error else repr(error)
    (guards, free), (their_guards, their_free) = ours, theirs or ours
    if len(guards) > len(their_guards):
        return False, f"has the guards {guards - their_guards} for {their_guards - guards}"
    if not free >= their_free:
        return False, f"has fixed the dims {their_free - free}"
    return True, f"ok, {len(guards)} guards for {len(their_guards)}, dynamic in dims {free}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(models()), metavar="MODEL")
    parser.add_argument("--ways", nargs="+", default=list(WAYS), choices=WAYS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable()
    faults = 0
    for name in options.models:
        for way in options.ways:
            before = tinfer.meta.fallbacks()
            is_well, words = verdict(name, way)
            faults += not is_well
            print(f"{name} {way}: {words}", dict(tinfer.meta.fallbacks() - before), flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
