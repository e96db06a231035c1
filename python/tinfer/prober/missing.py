"""Why an overload has no valid call on dense tensors of the device."""

import re

import torch

from tinfer.prober.adapting import guesses
from tinfer.prober.eager import run
from tinfer.prober.relatives import functional_form, siblings
from tinfer.prober.schemas import dispatch_key
from tinfer.prober.target import pinned

UNEXPLAINED = "unexplained: it needs a recipe"
POISONOUS = "its calls keep failing the device"
# Each reason, and the words that give it away in the name of an overload, a backend or an error.
_REASONS = {
    "nested": r"nested|jagged",
    "per-channel quantized tensors": r"per_channel",
    "sparse": r"sparse|coalesce|compressed|spdiags",
    "named tensors": r"^\w+\.\w*name[sd]?(_\w+|List)?$|^align_to\b|^refine_names$",
    "packed weights": r"fbgemm|prepack|quantized_\w+_cell",
    "another device": r"cuda|cudnn|cufft|miopen|mps|xla|overrideable|accelerator|pin_memory|"
    r"_thnn_fused",
    "oneDNN tensors": r"mkldnn",
    "autograd": r"requires?.grad|forward.AD|_dual|_fw_primal|^_backward|retain_grad",
    "a file": r"from_file",
}
# For a backend, those words of "another device" that mean itself.
_OWN_WORDS = {"CUDA": r"cuda|cudnn|cufft|_thnn_fused", "MPS": r"mps", "XLA": r"xla"}


def _backend() -> str:
    return dispatch_key(pinned().device_type)


def _reason_in(text: str) -> str | None:
    text = re.sub(_OWN_WORDS.get(_backend(), "^"), "", text, flags=re.I)
    return next((name for name, words in _REASONS.items() if re.search(words, text, re.I)), None)


def _backends(key: str) -> list[str]:
    dump = torch._C._dispatch_dump(f"aten::{key}")
    names = re.findall(r"^(\w+)(?:\[alias\])?: ", dump, re.MULTILINE)
    return [name for name in names if re.search(f"{_backend()}|^Composite(?!.*Nested)", name)]


def _has_kernel(key: str) -> bool:
    dense = rf"(Quantized)?{_backend()}|Composite\w+"
    return any(re.fullmatch(dense, name) for name in _backends(key))


def reason(key: str) -> str:
    """Use this in a task, for an overload that has no samples."""
    if named := _reason_in(key):
        return named
    if not _has_kernel(key):
        return _reason_in(" ".join(_backends(key))) or "another device"
    functional = functional_form(key)
    if functional and (inherited := reason(functional)) != UNEXPLAINED:
        return inherited
    outcomes = [run(call) for group in guesses(key) for call in group[:6]]
    for outcome in outcomes:
        error = outcome.error or ""
        if inner := re.match(r"Could not run 'aten::([\w.]+)'", error):
            if inner[1] != key:
                return reason(inner[1])
        elif found := _reason_in(error):
            return found
    # The functional form of a structured kernel only calls the out= one.
    forms = (other for other in siblings(key) if functional_form(other) == key)
    return next((reason(form) for form in forms if not _has_kernel(form)), UNEXPLAINED)
