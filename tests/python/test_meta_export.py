"""Export and compile with tinfer.meta on. meta_models.py runs all the models in all the ways."""

import pytest
import torch
from meta_models import WAYS, assert_same, build, guards_of, verdict
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch.nn import functional

from tinfer import meta

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("name", "way"),
    [
        ("llama", "decomposed_export"),
        ("mobilenet", "export"),
        ("gpt2", "aot_eager"),
        ("encoder", "dynamic_aot_eager"),
        ("cells", "inductor"),
    ],
)
def test_a_model_gives_eagers_values(name, way):
    pytest.importorskip("torchvision")
    before = meta.stats()["rule"]
    with meta.enabled(), torch.compiler.config.patch(force_disable_caches=True):
        WAYS[way](*build(name))
    assert meta.stats()["rule"] > before + 20


@pytest.mark.parametrize("name", ["bert", "gpt2", "channels_last"])
def test_a_dynamic_model_has_no_more_guards_than_pytorch_makes(name):
    pytest.importorskip("torchvision")
    is_well, words = verdict(name, "dynamic_export")
    assert is_well and words.startswith("ok"), words


class Unbacked(nn.Module):
    def forward(self, x):
        chosen = x[x > 0.5]
        rows = torch.cat([chosen, chosen * 2]).unsqueeze(1) @ torch.ones(1, 3)
        return x.nonzero().t().float().sum(1), functional.layer_norm(rows, [3]).relu_().flatten()


class SizesAsNumbers(nn.Module):
    def forward(self, x):
        framed = x.new_zeros(x.size(0) + 2, x.size(1))
        framed[1:-1] = x * x.size(1)
        return framed[::2] / x.size(0) ** 0.5, functional.pad(x, (1, x.size(0))), x.chunk(2, 1)


class Branching(nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > 0, lambda x: x.sin() @ x.t(), lambda x: x @ x.t(), (x,))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("model", [Unbacked(), SizesAsNumbers(), Branching()], ids=repr)
def test_a_dynamic_program_runs_at_other_sizes(model, strict):
    def export():
        dims = dict.fromkeys([0, 1], torch.export.Dim.DYNAMIC)
        example = (torch.rand(5, 6),)
        program = torch.export.export(model, example, dynamic_shapes=[dims], strict=strict)
        return program.run_decompositions()

    program, x = meta.enabled()(export)(), torch.rand(7, 8)
    assert_same(program.module()(x), model(x))
    assert len(guards_of(program)) <= len(guards_of(export()))


def test_export_finds_an_error_that_eager_would_raise():
    layer, dims = nn.Linear(4, 2), [{0: torch.export.Dim.DYNAMIC}]
    with meta.enabled(), pytest.raises(RuntimeError, match="aten::addmm"):
        torch.export.export(layer, (torch.ones(3, 4, dtype=torch.float64),), dynamic_shapes=dims)


def test_compile_finds_such_an_error_too():
    compiled = torch.compile(lambda x: x @ x.double(), backend="aot_eager", fullgraph=True)
    with meta.enabled(), pytest.raises(RuntimeError, match="aten::mm"):
        compiled(torch.ones(2, 2))


def test_a_compiler_may_make_calls_that_eager_would_reject():
    """As Inductor does when it folds weights of another precision into a convolution."""
    graphs = []
    backend = aot_autograd(
        fw_compiler=lambda graph, _: graphs.append(graph) or torch.neg,
        decompositions={torch.ops.aten.neg.default: lambda x: x.mm(x.half())},
    )
    with meta.enabled():
        torch.compile(lambda x: (x.neg(),), backend=backend, fullgraph=True)(torch.ones(1, 1))
    assert "aten.mm" in graphs[0].code
