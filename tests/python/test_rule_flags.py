"""Lazy conjugates and negations, which the notation cannot write, against the real kernels."""

import pytest
import torch

import tinfer

aten = torch.ops.aten


def plain(*sizes):
    return torch.ones(sizes, dtype=torch.complex64)


def conjugate(*sizes):
    return plain(*sizes).conj()


def negative(*sizes):
    """It has gaps, as the imaginary part of a conjugate does."""
    return conjugate(*sizes).imag


def facts(result):
    if isinstance(result, list | tuple):
        return [facts(item) for item in result]
    if torch.is_tensor(result):
        flags = result.is_conj(), result.is_neg()
        return result.dtype, tuple(result.shape), result.stride(), result.storage_offset(), flags
    flags = result.is_conj, result.is_neg
    return result.dtype, tuple(result.shape), result.strides, result.storage_offset, flags


def assert_agrees(op, *args, **kwargs):
    predicted = facts(tinfer.infer(op, *args, **kwargs))
    assert predicted == facts(op(*args, **kwargs))


@pytest.mark.parametrize("left", [plain, conjugate, lambda n: aten._neg_view(conjugate(n))])
@pytest.mark.parametrize("right", [plain, conjugate])
@pytest.mark.parametrize("name", ["dot", "vdot", "matmul", "linear", "inner", "linalg_vecdot"])
def test_products_of_vectors(name, left, right):
    assert_agrees(getattr(aten, name).default, left(3), right(3))


def test_a_full_contraction_is_a_dot_only_if_contiguous():
    for right in conjugate(2, 3), conjugate(3, 2).t():
        assert_agrees(aten.tensordot.default, conjugate(2, 3), right, [0, 1], [0, 1])


def test_results_that_keep_or_lack_a_flag():
    repeats = torch.tensor([1, 2])
    assert_agrees(aten.repeat_interleave.self_Tensor, conjugate(2), repeats, 0, output_size=3)
    assert_agrees(aten.set_.source_Tensor, plain(2), conjugate(3))
    assert_agrees(aten.set_.source_Tensor, conjugate(2), plain(3))
    factors, pivots = torch.linalg.lu_factor(torch.eye(2, dtype=torch.complex64))
    for rows in 0, 3:
        assert_agrees(aten.linalg_lu_solve.default, factors, pivots, plain(rows, 2), left=False)


def test_the_kernel_sees_a_clone():
    assert_agrees(aten.lift.default, conjugate(3))
    assert_agrees(aten.unsafe_chunk.default, negative(4, 3), 2)
    assert_agrees(aten.select_scatter.default, negative(4, 3), torch.ones(3), 0, 1)
    assert_agrees(aten.view_as_real_copy.default, conjugate(3))
    assert_agrees(aten.mul.Tensor, conjugate(3).expand(2, 3), plain(3, 2).t())


def test_a_lazy_destination_is_copied_to():
    assert_agrees(aten.neg.out, plain(3, 2).t(), out=conjugate(0))
    assert_agrees(aten.replication_pad2d.out, plain(1, 2, 2), [0] * 4, out=conjugate(1, 2, 2).mT)
    assert_agrees(aten.squeeze_.dim, conjugate(3, 1, 2).transpose(0, 2), 1)


@pytest.mark.parametrize(
    ("op", "args"),
    [
        (aten._foreach_neg_.default, ([conjugate(2)],)),
        (aten.zero_.default, (conjugate(1).expand(3),)),
    ],
)
def test_what_the_dispatcher_cannot_copy_to(op, args):
    with pytest.raises(RuntimeError):
        op(*args)
    with pytest.raises(tinfer.InvalidCallError):
        tinfer.infer(op, *args)
