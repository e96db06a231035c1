"""Runs PyTorch's own OpInfo samples on the CPU, and on meta and fake tensors with tinfer.meta on.
Prints where they differ in dtypes, sizes, strides, aliasing, flags, versions or the class of an
exception, and where meta tensors with no target reject a dtype that OpInfo lists for CUDA."""

import argparse
import itertools
import logging
import random
import re
import sys
import warnings
from collections import Counter
from contextlib import nullcontext

import torch
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map

import tinfer.meta
from tinfer.prober.opinfo import entries

AGREE, NEED_CONTENTS = "agree", "need contents"
# What a tensor without contents raises when they are wanted.
LACKS_CONTENTS = re.compile(
    r"DataDependentOutputException|DynamicOutputShapeException|UnsupportedOperatorException"
    r"|meta tensor|Meta tensor|on meta|meta kernel|'Meta' backend|data-independent|contents"
    r"|data is not allocated|without output_size|data pointer"
)
# What eager says of a tensor's contents.
ABOUT_CONTENTS = re.compile(
    r"out of (bounds|range)|Expected all elements|must be (non-negative|smaller|between|positive)"
    r"|probability tensor|invalid multinomial|singular|positive-definite|ZeroDivision"
    r"|invalid max index|offsets\[|non-negative|all elements of|target out of"
    r"|without overflow|ill-defined|weights cannot be negative"
)
# Autograd has another formula for their gradients on tensors without contents, with other strides.
DIFFERENTIATED_OTHERWISE = ("ormqr",)
# On any device, these want their integers on the CPU.
KEEP_INTEGERS_ON_THE_CPU = ("tensor_split",)


def twin_of(value, device):
    """A tensor with the same place in a storage of its own, or the name of its device."""
    if isinstance(value, torch.device | str) and str(value) == "cpu":
        return device
    if not torch.is_tensor(value):
        return value
    count = value.untyped_storage().nbytes() // value.itemsize
    twin = torch.empty(count, dtype=value.dtype, device=device)
    if type(twin) is torch.Tensor and device == "cpu":
        twin.untyped_storage().copy_(value.untyped_storage())
    twin = twin.as_strided(value.shape, value.stride(), value.storage_offset()).detach()
    torch._C._set_conj(twin, value.is_conj())
    torch._C._set_neg(twin, value.is_neg())
    return twin.requires_grad_(value.requires_grad and not twin.is_inference())


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if torch.is_tensor(leaf)]


def is_dense(tree):
    return all(x.layout == torch.strided and not x.is_nested for x in tensors_in(tree))


def forward(entry, args, kwargs):
    return entry.op(*args, **kwargs)


def backward(entry, args, kwargs):
    outputs = [y for y in tensors_in(entry.op(*args, **kwargs)) if y.requires_grad]
    inputs = [x for x in tensors_in((args, kwargs)) if x.requires_grad]
    if not (outputs and inputs):
        return []
    slopes = [torch.ones(y.shape, dtype=y.dtype, device=y.device) for y in outputs]
    gradients = torch.autograd.grad(outputs, inputs, slopes, allow_unused=True)
    if entry.name in DIFFERENTIATED_OTHERWISE:
        return [gradient.contiguous() for gradient in gradients]
    return gradients


def in_place(entry, args, kwargs):
    with torch.no_grad():
        return entry.inplace_variant(*args, **kwargs)


def into_empty(entry, args, kwargs):
    with torch.no_grad():
        result = entry.op(*args, **kwargs)
        out = [y.new_empty(0) for y in tensors_in(result)]
        return entry.op(*args, **kwargs, out=out[0] if torch.is_tensor(result) else tuple(out))


def in_inference_mode(entry, args, kwargs):
    """Composites reach FakeTensorMode whole there. `outcome` makes the inputs in that mode too."""
    return entry.op(*args, **kwargs)


def facts_of(leaf, inputs):
    if not torch.is_tensor(leaf):
        return type(leaf).__name__
    if not is_dense(leaf):
        return leaf.layout, leaf.dtype, leaf.shape
    steps = [step for size, step in zip(leaf.shape, leaf.stride(), strict=True) if size > 1]
    bases = [i for i, x in enumerate(inputs) if torch._C._is_alias_of(leaf, x)]
    layout = (steps, leaf.storage_offset(), bases) if leaf.numel() else None
    return leaf.dtype, tuple(leaf.shape), layout, leaf.is_conj(), leaf.is_neg(), leaf.requires_grad


def outcome(way, entry, sample, device, mode=nullcontext):
    """The facts of each result and whether each input's version has moved, or the exception."""

    def move(value):
        stays = entry.name in KEEP_INTEGERS_ON_THE_CPU and torch.is_tensor(value)
        if stays and value is not sample.input and value.dim() < 2:
            return value
        return twin_of(value, device)

    torch.manual_seed(0)
    try:
        with mode(), torch.inference_mode(way is in_inference_mode):
            args, kwargs = tree_map(move, ((sample.input, *sample.args), sample.kwargs))
            inputs = tensors_in((args, kwargs))
            versions = [(x, x._version) for x in inputs if not x.is_inference()]
            results = [facts_of(leaf, inputs) for leaf in tree_leaves(way(entry, args, kwargs))]
            return results, [x._version > old for x, old in versions]
    except Exception as error:
        return error


def told(found):
    return repr(found)[:240]


def verdict(wanted, found):
    """AGREE, NEED_CONTENTS, or how the two outcomes differ."""
    if isinstance(found, Exception):
        if type(found) is type(wanted):
            return AGREE
        if LACKS_CONTENTS.search(repr(found)):
            return NEED_CONTENTS
    elif isinstance(wanted, Exception) and ABOUT_CONTENTS.search(str(wanted)):
        return NEED_CONTENTS
    return AGREE if wanted == found else f"eager gives {told(wanted)}, not {told(found)}"


def some(samples, choose, most):
    def suits(sample):
        tensors = tensors_in((sample.input, sample.args, sample.kwargs))
        return is_dense(tensors) and all(x.is_cpu for x in tensors)

    suitable = list(filter(suits, itertools.islice(samples, 200)))
    return choose.sample(suitable, min(most, len(suitable)))


def programs(entry, choose, most):
    """Yields (way, sample), for f32 and for two other dtypes, which the CPU need not take."""
    supported = entry.supported_dtypes("cpu")
    others = sorted(supported - {torch.float32}, key=str)
    for dtype in sorted({torch.float32, *choose.sample(others, min(2, len(others)))}, key=str):
        if dtype not in supported:
            continue
        has_gradient = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
        ways = [forward, in_inference_mode] + [backward] * has_gradient
        ways += [in_place] * (entry.inplace_variant is not None) + [into_empty] * entry.supports_out
        samples = entry.sample_inputs("cpu", dtype, requires_grad=has_gradient)
        yield from itertools.product(ways, some(samples, choose, most))
    if entry.error_inputs_func:
        wrong = (error.sample_input for error in entry.error_inputs("cpu"))
        yield from itertools.product([forward], some(wrong, choose, 200))


def beside_eager(entry, choose, most):
    """Yields (what was run, sample, verdict)."""
    fake_mode = FakeTensorMode(allow_non_fake_inputs=True)
    runs = [(w, s, outcome(w, entry, s, "cpu")) for w, s in programs(entry, choose, most)]
    with tinfer.meta.enabled("cpu"):
        for way, sample, wanted in runs:
            found = outcome(way, entry, sample, "meta")
            yield f"meta {way.__name__}", sample, verdict(wanted, found)
            found = outcome(way, entry, sample, "cpu", lambda: fake_mode)
            yield f"fake {way.__name__}", sample, verdict(wanted, found)


def meant_for_a_gpu(entry, choose, most):
    """What CUDA takes and PyTorch's meta device builds must still build."""
    runs = []
    for dtype in sorted(entry.supported_dtypes("cuda") - entry.supported_dtypes("cpu"), key=str):
        has_gradient = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cuda")
        try:
            samples = some(entry.sample_inputs("cpu", dtype, has_gradient), choose, most)
        except Exception:  # the CPU cannot even make them
            continue
        runs += [(backward if has_gradient else forward, sample) for sample in samples]
    runs = [(w, s) for w, s in runs if not isinstance(outcome(w, entry, s, "meta"), Exception)]
    with tinfer.meta.enabled() if runs else nullcontext():
        for way, sample in runs:
            found = outcome(way, entry, sample, "meta")
            is_rejected = isinstance(found, Exception)
            yield f"any {way.__name__}", sample, told(found) if is_rejected else AGREE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the entries whose names start so")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most", type=int, default=200, help="samples of an entry and dtype")
    parser.add_argument("--share", type=int, help="how many entries to pick, by the seed")
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable()
    chosen = [e for e in entries() if e.full_name.startswith(tuple(options.names) or "")]
    if options.share:
        chosen = random.Random(options.seed).sample(chosen, min(options.share, len(chosen)))

    counts = Counter()
    for entry, check in itertools.product(chosen, (beside_eager, meant_for_a_gpu)):
        torch.manual_seed(options.seed)
        choose = random.Random(f"{options.seed} {entry.full_name}")
        for about, sample, found in check(entry, choose, options.most):
            counts[found if found in (AGREE, NEED_CONTENTS) else "differ"] += 1
            if found not in (AGREE, NEED_CONTENTS):
                print(f"{entry.full_name}: {about}: {found} [{sample.summary()[:300]}]", flush=True)
    print(f"{counts['differ']} of {counts.total()} programs differ,", end=" ")
    print(f"and {counts[NEED_CONTENTS]} need contents")
    sys.exit(counts["differ"] > 0)


if __name__ == "__main__":
    main()
