"""Makes an optimizer's step happen whole or not at all.

On the CPU, a batch that fails never reaches the step. Here its error comes later, and a step has
parts that need no gradient: it decays weights and averages, and counts itself in Python."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch.optim import Optimizer
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

from tinfer.extension import extension

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass
class Step:
    failures_before: int
    state_before: dict[torch.Tensor, dict[str, Any]]
    token: torch.Tensor | None = None  # has contents only if all the gradients have


_last_steps: WeakKeyDictionary[Optimizer, Step] = WeakKeyDictionary()


def _parameters(optimizer: Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def _depend_on_gradients(optimizer: Optimizer) -> torch.Tensor | None:
    gradients = (parameter.grad for parameter in _parameters(optimizer))
    return extension.make_writes_depend_on([grad for grad in gradients if grad is not None])


def require_gradients(optimizer: Optimizer) -> None:
    """Runs the backward pass, and raises the error of a batch that has failed."""
    token = _depend_on_gradients(optimizer)
    extension.make_writes_depend_on([])
    if token is not None:
        token.cpu()


def _as_it_is(value: Any) -> Any:
    """A tensor of the device is not written by a step that fails, but one of the CPU is."""
    return value.clone() if torch.is_tensor(value) and value.is_cpu else value


def _is_spoiled(value: Any) -> bool:
    return torch.is_tensor(value) and extension.is_spoiled(value)


def _undo_if_failed(optimizer: Optimizer, step: Step) -> None:
    if _is_spoiled(step.token):
        optimizer.state.clear()
        optimizer.state.update(step.state_before)
    # An earlier step may have been the one to make the state.
    for parameter, state in list(optimizer.state.items()):
        if isinstance(state, dict) and any(map(_is_spoiled, state.values())):
            del optimizer.state[parameter]


def _begin(optimizer: Optimizer) -> Step:
    last = _last_steps.get(optimizer)
    if last and last.failures_before != extension.failures():
        _undo_if_failed(optimizer, last)
    state = {
        key: {name: _as_it_is(value) for name, value in entries.items()}
        if isinstance(entries, dict)
        else _as_it_is(entries)
        for key, entries in optimizer.state.items()
    }
    if last is None:
        optimizer.register_state_dict_pre_hook(_undo_before_saving)
        optimizer.register_load_state_dict_post_hook(_forget)
    step = _last_steps[optimizer] = Step(extension.failures(), state)
    return step


def _undo_before_saving(optimizer: Optimizer) -> None:
    step = _last_steps[optimizer]
    if step.failures_before != extension.failures():
        _undo_if_failed(optimizer, step)


def _forget(optimizer: Optimizer) -> None:
    _last_steps[optimizer].token = None


def _before_step(
    optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Arguments | None:
    if torch.compiler.is_compiling():
        return None
    if not any(parameter.device.type == "delayed" for parameter in _parameters(optimizer)):
        return None
    step = _begin(optimizer)
    closure = args[1] if len(args) > 1 else kwargs.get("closure")
    if not callable(closure):
        step.token = _depend_on_gradients(optimizer)
        return None

    def guarded_closure() -> Any:
        extension.make_writes_depend_on([])
        loss = closure()
        step.token = _depend_on_gradients(optimizer)
        return loss

    if len(args) > 1:
        return (args[0], guarded_closure, *args[2:]), kwargs
    return args, kwargs | {"closure": guarded_closure}


def _after_step(optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    if not torch.compiler.is_compiling() and optimizer in _last_steps:
        extension.make_writes_depend_on([])


def install() -> None:
    register_optimizer_step_pre_hook(_before_step)
    register_optimizer_step_post_hook(_after_step)
