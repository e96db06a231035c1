"""tinfer.infer follows libtorch's settings, and a Target follows those that it spells."""

import os
import subprocess
import sys

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

import tinfer

aten = torch.ops.aten
volume = torch.ones(2, 8, 4, 6, 6).contiguous(memory_format=torch.channels_last_3d)
pointwise = (volume, torch.ones(16, 8, 1, 1, 1))


@pytest.fixture(autouse=True)
def _keep_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def kernels_strides(op, *args):
    strides = op(*args).stride()
    assert tinfer.infer(op, *args).strides == strides
    return strides


def test_threads_and_onednn_are_those_of_the_moment(monkeypatch):
    torch.set_num_threads(1)
    alone = kernels_strides(aten.conv3d.default, *pointwise)
    torch.set_num_threads(2)
    assert kernels_strides(aten.conv3d.default, *pointwise) != alone
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    assert kernels_strides(aten.conv3d.default, *pointwise) == alone


def test_attention_follows_its_kernels_and_the_need_of_a_gradient():
    op = aten.scaled_dot_product_attention.default
    query, mask = torch.ones(2, 5, 4, 8).transpose(1, 2), torch.zeros(1, 4, 5, 5)
    flash = kernels_strides(op, query, query, query, mask)
    with sdpa_kernel(SDPBackend.MATH):
        math = kernels_strides(op, query, query, query, mask)
    assert flash != math == kernels_strides(op, query, query, query, mask.requires_grad_())
    for spelled in tinfer.TensorSpec(mask.shape, requires_grad=True), "f32[1,4,5,5] requires_grad":
        assert tinfer.infer(op, query, query, query, spelled).strides == math


def test_a_target_answers_for_another_host():
    torch.set_num_threads(2)
    on_two = aten.conv3d.default(*pointwise).stride()
    torch.set_num_threads(1)
    target = tinfer.Target("cpu,threads=2")

    assert target.infer("conv3d", *pointwise).strides == on_two
    assert tinfer.infer("conv3d", *pointwise).strides != on_two
    assert str(target).startswith("cpu-{}.{},threads=2,".format(*torch.__version__.split(".")))


def test_an_unknown_target_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"cpu-2\.13"):
        tinfer.Target("abacus")


def test_a_release_without_a_table_is_told_once(recwarn):
    for _ in range(2):
        assert tinfer.Target("cpu-2.98").infer("neg", "f32[2]").size == (2,)
    assert ["prober" in str(warning.message) for warning in recwarn] == [True]


def test_the_isa_is_the_one_that_onednn_has_settled_on():
    code = """if True:
        import os, torch
        x = torch.ones(2, 8, 4, 6, 6).bfloat16().contiguous(memory_format=torch.channels_last_3d)
        weight = torch.ones(16, 8, 3, 3, 3).bfloat16()
        strides = torch.conv3d(x, weight).stride()
        del os.environ["ONEDNN_MAX_CPU_ISA"]
        import tinfer
        assert tinfer.infer("conv3d", x, weight).strides == strides
    """
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
