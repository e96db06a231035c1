"""Importing this makes "ipu" a device that fails as a GPU does: late, and then for good.

The CPU does its work. It has no f64 kernel for `neg`. Where the CPU raises for an index that is out
of range it asserts, as does its `abs` on i16. Each process that imports it says so in a log.
"""

import os
import sys
import types

import torch
from torch.overrides import TorchFunctionMode

LATENESS = 40
calls_until_noticed = None

with open(os.environ["STAND_IN_LOG"], "a") as log:
    print(os.getpid(), file=log)


def synchronize(device=None):
    global calls_until_noticed
    if calls_until_noticed is not None:
        calls_until_noticed = 0
        raise RuntimeError("stand-in error: device-side assert triggered")


def asserted():
    global calls_until_noticed
    calls_until_noticed = LATENESS
    # No rule may come of this dtype.
    return torch.zeros(1, dtype=torch.complex128)


def on_cpu(value):
    return "cpu" if isinstance(value, str | torch.device) and str(value) == "ipu" else value


class StandIn(TorchFunctionMode):
    def __torch_function__(self, func, _, args=(), kwargs=None):
        global calls_until_noticed
        kwargs = kwargs or {}
        moved = [*map(on_cpu, args)], {name: on_cpu(value) for name, value in kwargs.items()}
        if func is torch.device:
            return func(*args, **kwargs)
        if func == torch.Tensor.device.__get__:
            return torch.device("ipu")
        if not isinstance(func, torch._ops.OpOverload) or not asked_of_this_device():
            return func(*moved[0], **moved[1])
        if calls_until_noticed == 0:
            synchronize()
        if calls_until_noticed:
            calls_until_noticed -= 1
        if func is torch.ops.aten.neg.default and args[0].dtype == torch.float64:
            raise NotImplementedError("\"neg_ipu\" not implemented for 'Double'")
        if func is torch.ops.aten.abs.default and args[0].dtype == torch.int16:
            return asserted()
        try:
            return func(*moved[0], **moved[1])
        except IndexError as error:
            if "out of range in self" not in str(error):
                raise
            return asserted()


def asked_of_this_device():
    """Its tensors are the CPU's, so only the prober's own frame tells which device is meant."""
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "_invoke":
        frame = frame.f_back
    return not frame or frame.f_locals["device"] == "ipu"


runtime = types.ModuleType("torch.ipu")
runtime.synchronize = synchronize
runtime.get_device_name = lambda device: "Stand-in 1"
torch._register_device_module("ipu", runtime)
StandIn().__enter__()
