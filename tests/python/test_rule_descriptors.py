"""What the notation cannot write, against the real kernels: flags, shared storages and settings."""

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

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


def channels_last_lines():
    return torch.ones(2, 5, 3).transpose(1, 2)


@pytest.mark.parametrize("needs_gradient", [False, True])
@pytest.mark.parametrize("gradients_on", [False, True])
def test_kernels_that_are_picked_for_a_gradient(needs_gradient, gradients_on):
    lines = channels_last_lines().requires_grad_(needs_gradient)
    weight = torch.ones(4, 2, requires_grad=needs_gradient)
    query = torch.ones(2, 5, 4, 8).transpose(1, 2)
    mask = torch.zeros(5, 5, requires_grad=needs_gradient)
    indices, offsets = torch.tensor([0, 1, 2]), torch.tensor([0, 1, 3])
    with torch.set_grad_enabled(gradients_on):
        assert_agrees(aten.max_pool1d.default, lines, [2])
        assert_agrees(aten.scaled_dot_product_attention.default, query, query, query, mask)
        assert_agrees(
            aten.embedding_bag.default, weight, indices, offsets, include_last_offset=True
        )


def test_an_lstm_has_no_workspace_without_gradients():
    weights = [torch.ones(16, 3), torch.ones(16, 4), torch.ones(16), torch.ones(16)]
    state = torch.ones(2, 4)
    settings = False, [], 2, 4, 1, True, False, False, True
    args = torch.ones(5, 2, 3), *weights, state, state, *settings
    with torch.no_grad():
        assert aten.mkldnn_rnn_layer.default(*args)[3] is None
        assert tinfer.infer(aten.mkldnn_rnn_layer.default, *args)[3] is None


def test_attention_keeps_to_the_allowed_kernels():
    attention = aten.scaled_dot_product_attention.default
    query = torch.ones(2, 5, 4, 8).transpose(1, 2)
    for kernel in SDPBackend.MATH, SDPBackend.FLASH_ATTENTION:
        with sdpa_kernel(kernel):
            assert_agrees(attention, query, query, query)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        with pytest.raises(RuntimeError):
            attention(query, query, query, None, 0.5)
        with pytest.raises(tinfer.InvalidCallError):
            tinfer.infer(attention, query, query, query, None, 0.5)


def overlapping_calls(memory):
    """Each is an operator, its arguments and its keywords."""
    first, shifted, rest = memory[:4], memory[1:5], memory[4:]
    index = torch.zeros(4, dtype=torch.int64)
    for source in first, shifted, rest:
        yield aten.index_add_.default, (first, 0, index, source), {}
        yield aten.index_copy_.default, (first, 0, index, source), {}
        yield aten.scatter_.src, (first, 0, index, source), {}
        yield aten.index_put_.default, (first, [index], source), {}
        yield aten.put_.default, (first, index, source), {}
        yield aten.index_add.out, (source, 0, index, torch.ones(4)), {"out": first}
        yield aten.gather.out, (source, 0, index), {"out": first}
        yield aten.index_select.out, (source, 0, index), {"out": first}
        yield aten.index.Tensor_out, (source, [index]), {"out": first}
        yield aten.take.out, (source, index), {"out": first}
        yield aten.cat.out, ([source],), {"out": first}
        yield aten.hstack.out, ([source],), {"out": first}
        yield aten.stack.out, ([source],), {"out": first[None]}
        yield aten.linalg_cross.out, (source[:3], torch.ones(3)), {"out": first[:3]}
    yield aten.cat.out, ([rest, torch.ones(4)],), {"out": memory[:0]}


def test_kernels_that_refuse_a_destination_on_their_input():
    rejected = 0
    for op, args, keywords in overlapping_calls(torch.zeros(8)):
        try:
            tinfer.infer(op, *args, **keywords)
        except tinfer.InvalidCallError:
            rejected += 1
            with pytest.raises(RuntimeError, match="single memory location"):
                op(*args, **keywords)
        else:
            op(*args, **keywords)
    assert rejected == 28
