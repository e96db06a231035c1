"""The programs in examples/, but for infer.c, which the tests of installing run."""

import os
import runpy
import subprocess
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import tinfer

EXAMPLES = Path(__file__).parents[2] / "examples"


def lines_of(program):
    path = Path(os.environ["TINFER_BUILD_DIR"]) / "examples" / program
    return subprocess.run([path], capture_output=True, text=True, check=True).stdout.splitlines()


def test_the_lazy_trace_runs_one_call_of_three():
    assert lines_of("lazy") == [
        "aten::add.Tensor(f32[2], f32[2])  # f32[2]; writes s2; reads s1",
        "aten::mul.Tensor(f32[2], f32[2])  # f32[2]; writes s3; reads s1",
        "running mul",
        "9 16",
    ]


def test_a_backend_on_the_adapter_alone():
    *calls, tensor, error = lines_of("backend")
    assert [call.split(" -> ")[1] for call in calls] == [
        "f32[8,3,32,32][3072,1,96,3]",
        "f32[16,3,5,5]",
        "f32[8,16,28,28][12544,1,448,16]",
        "f32[8,16,28,28][12544,1,448,16]@self",
        "f32[8,16]",
        "f32[0]",
        "f32[16,8][1,16]@self",
        "f32[8,8]@out",
    ]
    assert tensor == "[8, 8] on sketch:0"
    assert error.startswith("aten::mm: ")


def test_a_net_trains_without_python():
    on_cpu, on_device, counts = lines_of("train")
    losses = [float(loss) for loss in on_device.removeprefix("delayed:").split()]
    assert on_cpu.split()[1:] == on_device.split()[1:]
    assert losses[-1] < losses[0] / 10
    assert counts.endswith(f"fallback 0, eager {len(losses)}")


def test_a_tensor_subclass(capsys):
    runpy.run_path(str(EXAMPLES / "subclass.py"))
    described, error, *ran, value = capsys.readouterr().out.splitlines()
    assert described == "torch.float32 (3, 2) (1, 3) torch.int64"
    assert error.startswith("aten::add.Tensor: ")
    assert "running aten.max.dim" in ran
    assert "running aten.sum.default" not in ran
    assert value == "2.5"


@pytest.mark.parametrize(
    "loss",
    [
        lambda x: (x * x.conj()).real.sum(),
        lambda x: (x.conj().imag * x.real).sum(),
        lambda x: (x @ x.mH).abs().sum(),
        lambda x: torch.linalg.pinv(x).abs().sum(),
    ],
)
def test_the_subclass_gets_complex_gradients_right(loss):
    delay = runpy.run_path(str(EXAMPLES / "subclass.py"))["delay"]
    real = torch.tensor([[1 + 2j, 3 - 1j], [0.5j, -2 + 1j]], dtype=torch.complex128)
    leaves = real.clone().requires_grad_(), delay(real).requires_grad_()
    expected, got = (torch.autograd.grad(loss(leaf), leaf)[0] for leaf in leaves)

    assert [got[i, j].item() for i in (0, 1) for j in (0, 1)] == pytest.approx(
        expected.flatten().tolist()
    )


def test_the_peak_memory_of_a_large_model(capsys):
    runpy.run_path(str(EXAMPLES / "peak_memory.py"), run_name="__main__")
    title, _, *rows, peak = capsys.readouterr().out.splitlines()
    weights = sum(float(row.split()[-4]) for row in rows)
    assert title.startswith("6.7 billion")
    assert weights == pytest.approx(6.738e9 * 2 / 2**30, abs=0.05)
    assert float(peak.split()[1]) > 3 * weights


def test_the_predicted_peak_is_that_of_a_real_run():
    example = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "peak_memory.py")))

    def build():
        return example.Llama(500, 64, 176, 4, 3), torch.zeros(8, 129, dtype=torch.long)

    with tinfer.meta.enabled("cpu"), torch.device("meta"):
        predicted = example.bytes_at_peak(*build())
    assert predicted == example.bytes_at_peak(*build())

    # The allocator's own account, which owes nothing to the example's books.
    with torch.profiler.profile(profile_memory=True) as profile:
        model, tokens = build()
        step = example.trainer(model, torch.optim.AdamW(model.parameters()), tokens)
        step()
        step()
    events = sorted(profile.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    allocated = max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))
    assert predicted.total() == pytest.approx(allocated, rel=0.01)
