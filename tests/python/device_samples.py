"""Runs PyTorch's own OpInfo and module_db samples on the CPU and on the delayed device, and prints
where they differ in values, dtypes, strides, flags, versions or the class of an exception."""

import argparse
import copy
import itertools
import random
import sys
import warnings
from functools import partial

import torch
from torch.autograd import forward_ad
from torch.utils._pytree import tree_leaves, tree_map

from tinfer import backend
from tinfer.prober.opinfo import entries

# Their results are whatever the memory held.
UNINITIALISED = ("empty", "new_empty", "resize_", "resize_as_")
# On any device, these want some of their tensors on the CPU.
KEEP_INTEGERS_ON_THE_CPU = ("tensor_split",)

# For 16-bit floats, PyTorch gives the CPU another way to accumulate than other devices.
CHOOSE_BY_DEVICE = ("nn.functional.linear_cross_entropy.chunked",)


def on_device(device, value, keeps_integers=False):
    """A copy with the same place in a storage of its own."""
    if isinstance(value, torch.device | str) and str(value) == "cpu":
        return device
    if not torch.is_tensor(value):
        return value
    if keeps_integers and value.dtype == torch.long and value.dim() < 2:
        return value.clone()
    storage = value.untyped_storage().clone().to(device=torch.device(device))
    twin = torch.empty(0, dtype=value.dtype, device=device)
    twin.set_(storage, value.storage_offset(), value.shape, value.stride())
    torch._C._set_conj(twin, value.is_conj())
    torch._C._set_neg(twin, value.is_neg())
    return twin.requires_grad_(value.requires_grad)


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if torch.is_tensor(leaf)]


def is_dense(tree):
    return all(x.layout == torch.strided and not x.is_nested for x in tensors_in(tree))


def gradients(outputs, inputs):
    outputs = [y for y in tensors_in(outputs) if y.requires_grad and is_dense(y)]
    inputs = [x for x in tensors_in(inputs) if x.requires_grad]
    if not (outputs and inputs):
        return []
    slopes = [torch.rand(y.shape).to(y.device, y.dtype) for y in outputs]
    return torch.autograd.grad(outputs, inputs, slopes, allow_unused=True)


def with_gradients(function, args, kwargs, device):
    result = function(*args, **kwargs)
    return result, gradients(result, (args, kwargs))


def with_autocast(function, args, kwargs, device):
    with torch.autocast(device, torch.bfloat16):
        result = function(*args, **kwargs)
    return result, gradients(result, (args, kwargs))


def with_tangents(function, args, kwargs, device):
    def dual(x):
        wants_one = torch.is_tensor(x) and x.requires_grad
        return forward_ad.make_dual(x.detach(), torch.rand_like(x)) if wants_one else x

    with forward_ad.dual_level():
        first, *rest = args
        result = function(tree_map(dual, first), *rest, **kwargs)
        return [tuple(forward_ad.unpack_dual(y)) for y in tensors_in(result)]


def in_place(function, args, kwargs, device):
    with torch.no_grad():
        before = [x._version for x in tensors_in(args)]
        result = function(*args, **kwargs)
    return result, args, [x._version - old for x, old in zip(tensors_in(args), before, strict=True)]


def outcome(program, device):
    """The leaves of the result, each tensor as its facts and its values, or the exception."""

    def seen(leaf):
        if not torch.is_tensor(leaf):
            return repr(leaf), None
        if not is_dense(leaf):
            raise NotImplementedError("the device has only dense tensors")
        used = [step for size, step in zip(leaf.shape, leaf.stride(), strict=True) if size > 1]
        facts = (
            leaf.dtype,
            leaf.shape,
            used if leaf.numel() else None,
            leaf.is_conj(),
            leaf.is_neg(),
        )
        return facts, leaf.detach().cpu()

    torch.manual_seed(0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.filterwarnings("error", ".*was promised")
            found = [seen(leaf) for leaf in tree_leaves(program(device))]
            backend.flush()
            return found
    except Exception as error:
        return error


def difference(program, has_values=True, tolerance=None):
    wanted, found = outcome(program, "cpu"), outcome(program, "delayed")
    while isinstance(outcome(lambda _: None, "delayed"), Exception):
        pass
    if isinstance(wanted, Exception) or isinstance(found, Exception):
        if type(wanted) is type(found):
            return None
        told = [repr(x)[:200] if isinstance(x, Exception) else "a result" for x in (wanted, found)]
        return "the CPU gives {}, the device {}".format(*told)
    if [facts for facts, _ in wanted] != [facts for facts, _ in found]:
        return f"the CPU gives {[x for x, _ in wanted]}, the device {[x for x, _ in found]}"
    try:
        for (_, one), (_, other) in zip(wanted, found, strict=True):
            if has_values and one is not None:
                torch.testing.assert_close(
                    other, one, equal_nan=True, rtol=tolerance, atol=tolerance
                )
    except AssertionError as error:
        return " ".join(str(error).split())[:200]
    return None


def operator_programs(entry, choose, most):
    """Yields (what it is, program)."""

    def program(way, function, sample, device):
        move = partial(on_device, device, keeps_integers=entry.name in KEEP_INTEGERS_ON_THE_CPU)
        args, kwargs = tree_map(move, ((sample.input, *sample.args), sample.kwargs))
        return way(function, args, kwargs, device)

    def some(samples):
        dense = [s for s in itertools.islice(samples, 200) if is_dense((s.input, s.args, s.kwargs))]
        return choose.sample(dense, min(most, len(dense)))

    supported = sorted(entry.supported_dtypes("cpu"), key=str)
    others = [dtype for dtype in supported if dtype != torch.float32]
    if entry.full_name.startswith(CHOOSE_BY_DEVICE):
        others = [dtype for dtype in others if dtype.itemsize > 2]
    for dtype in {torch.float32, *choose.sample(others, min(2, len(others)))} & set(supported):
        has_gradient = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
        ways = [(with_gradients, entry.op)]
        ways += [(with_autocast, entry.op)] * (dtype == torch.float32)
        ways += [(with_tangents, entry.op)] * (has_gradient and entry.supports_forward_ad)
        ways += [(in_place, entry.inplace_variant)] * (entry.inplace_variant is not None)
        for sample in some(entry.sample_inputs("cpu", dtype, requires_grad=has_gradient)):
            for way, function in ways:
                yield (
                    f"{way.__name__} {dtype} {sample.summary()}",
                    partial(program, way, function, sample),
                )
    if entry.error_inputs_func:
        for sample in some(wrong.sample_input for wrong in entry.error_inputs("cpu")):
            yield f"error {sample.summary()}", partial(program, with_gradients, entry.op, sample)


def module_programs(entry, choose, most):
    def program(module, given, autocast, training, device):
        args, kwargs = tree_map(partial(on_device, device), (given.args, given.kwargs))
        twin = copy.deepcopy(module).to(device).train(training)
        with torch.autocast(device, torch.bfloat16, autocast), torch.set_grad_enabled(training):
            result = twin(*args, **kwargs)
        return result, gradients(result, (args, list(twin.parameters()))), twin.state_dict()

    for training in False, True:
        samples = entry.module_inputs_func(
            entry, device="cpu", dtype=torch.float32, requires_grad=True, training=training
        )
        for sample in choose.sample(samples, min(most, len(samples))):
            made, given = sample.constructor_input, sample.forward_input
            module = entry.module_cls(*made.args, **made.kwargs)
            if isinstance(module, torch.nn.modules.lazy.LazyModuleMixin):
                module(*given.args, **given.kwargs)
            for autocast in False, True:
                yield (
                    f"{'autocast ' * autocast}{'training ' * training}{sample.desc}",
                    partial(program, module, given, autocast, training),
                )


def subjects():
    """(name, function that gives programs) for each entry."""
    operators = [(entry.full_name, partial(operator_programs, entry)) for entry in entries()]
    from torch.testing._internal.common_modules import module_db

    return operators + [(entry.name, partial(module_programs, entry)) for entry in module_db]


def differences(chosen, seed, most):
    """Yields None for each program that agrees, and a line for each that does not."""
    for name, programs in chosen:
        torch.manual_seed(seed)
        for about, program in programs(random.Random(f"{seed} {name}"), most):
            # The device adds a recurrent layer's products in another order, and bf16 shows it.
            is_loose = about.startswith("autocast") and any(map(name.count, ("RNN", "GRU", "LSTM")))
            found = difference(
                program, not name.startswith(UNINITIALISED), 0.1 if is_loose else None
            )
            yield found and f"{name}: {found} [{about[:300]}]"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the entries whose names start so")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most", type=int, default=200, help="samples of an entry and dtype")
    parser.add_argument("--share", type=int, help="how many entries to pick, by the seed")
    options = parser.parse_args()
    # Threads race where max_unpool is given an index twice.
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    chosen = [item for item in subjects() if item[0].startswith(tuple(options.names) or "")]
    if options.share:
        chosen = random.Random(options.seed).sample(chosen, min(options.share, len(chosen)))
    count = different = 0
    for line in differences(chosen, options.seed, options.most):
        count += 1
        if line:
            different += 1
            print(line, flush=True)
    print(f"{different} of {count} programs differ")
    sys.exit(different > 0)


if __name__ == "__main__":
    main()
