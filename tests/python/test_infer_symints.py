"""tinfer.infer on fake tensors whose sizes are SymInts."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import (
    DimDynamic,
    ShapeEnv,
    StatelessSymbolicContext,
    free_unbacked_symbols,
    statically_known_true,
)

import tinfer

aten = torch.ops.aten


@pytest.fixture
def mode():
    return FakeTensorMode(shape_env=ShapeEnv(duck_shape=False))


def dynamic(mode, *sizes, static=()):
    kinds = [DimDynamic.STATIC if i in static else DimDynamic.DYNAMIC for i in range(len(sizes))]
    context = StatelessSymbolicContext(dynamic_sizes=kinds)
    return mode.from_tensor(torch.empty(sizes), symbolic_context=context)


def hints(dims):
    return tuple(dim.node.hint if isinstance(dim, torch.SymInt) else dim for dim in dims)


def guards(mode):
    return [guard.expr for guard in mode.shape_env.guards]


CALLS = [
    (aten.linear.default, lambda x: (x, x.new_empty(10, 8))),
    (aten.view.default, lambda x: (x, [-1, 8])),
    (aten.view.default, lambda x: (x, [x.shape[0], x.shape[1] * 2, 4])),
    (aten.transpose.int, lambda x: (x, 0, 1)),
    (aten.slice.Tensor, lambda x: (x, 1, 1, None, 2)),
    (aten.select.int, lambda x: (x, 1, -1)),
    (aten.cat.default, lambda x: ([x, x, x], 1)),
    (aten.sum.dim_IntList, lambda x: (x, [1])),
    (aten.add.Tensor, lambda x: (x, x.shape[0])),
    (aten.clone.default, lambda x: (x.permute(2, 0, 1),)),
    (aten.constant_pad_nd.default, lambda x: (x, [0, 0, 0, -x.shape[1] % 4])),
    (aten.avg_pool2d.default, lambda x: (x, [3, 3], [2, 2])),
    (aten.arange.default, lambda x: (x.shape[1],)),
]


@pytest.mark.parametrize(("op", "arguments"), CALLS, ids=lambda value: str(value)[:30])
def test_the_expressions_give_eagers_sizes_wherever_the_guards_hold(mode, op, arguments):
    x = dynamic(mode, 3, 7, 8, static=[2])
    with mode:
        given = arguments(x)
    spec = tinfer.infer(op, *given)
    compared = 0
    for sizes in [(3, 7), (5, 11), (2, 15), (4, 6)]:
        values = {size.node.expr: value for size, value in zip(x.shape, sizes, strict=False)}
        if all(guard.subs(values) for guard in guards(mode)):
            real = op(*arguments(torch.empty(*sizes, 8)))
            found = [
                dim.node.expr.subs(values) if isinstance(dim, torch.SymInt) else dim
                for dim in (*spec.size, *spec.strides, spec.storage_offset)
            ]
            assert found == [*real.shape, *real.stride(), real.storage_offset()]
            compared += 1
    assert compared >= 3
    assert hints(spec.size) == op(*arguments(torch.empty(3, 7, 8))).shape


def test_a_size_goes_out_as_the_node_that_came_in_and_makes_no_guard(mode):
    x = dynamic(mode, 3, 7)
    spec = tinfer.infer(aten.squeeze.default, tinfer.infer("t", x))
    assert [size.node for size in spec.size] == [x.shape[1].node, x.shape[0].node]
    assert guards(mode) == []


def test_a_size_is_never_the_node_of_a_stride(mode):
    x = dynamic(mode, 2, 3, 5)
    flat = tinfer.infer(aten.flatten.using_ints, x, 1)
    assert flat.size[1].node.expr == x.stride(0).node.expr
    assert flat.size[1].node is not x.stride(0).node


def test_a_requirement_reaches_the_shape_env_once(mode):
    left, right = dynamic(mode, 2, 3, 7), dynamic(mode, 2, 7, 5)
    for _ in range(3):
        tinfer.infer("bmm", left, right)
    assert len(guards(mode)) == 1
    assert statically_known_true(left.shape[0] == right.shape[0])
    assert statically_known_true(left.shape[2] == right.shape[1])


def test_a_choice_follows_the_hint_with_a_guard(mode):
    x = dynamic(mode, 3, 7)
    assert len(tinfer.infer(aten.unbind.int, x)) == 3
    assert x.shape[0].node.expr == 3
    assert x.shape[1].node.expr.is_Symbol


def test_a_call_that_is_invalid_at_the_hints_raises_and_leaves_no_guard(mode):
    with pytest.raises(tinfer.InvalidCallError, match="size 5 of mat2"):
        tinfer.infer("bmm", dynamic(mode, 2, 3, 7), dynamic(mode, 2, 5, 4))
    assert guards(mode) == []


def test_what_the_shape_env_learns_is_used(mode):
    x = dynamic(mode, 7)
    torch._check(x.shape[0] <= 100)
    assert tinfer.infer(aten.slice.Tensor, x, 0, 0, 512).size[0].node is x.shape[0].node
    torch._check(x.shape[0] == 7)
    assert tinfer.infer("relu", x).size == (7,)


def test_a_suppressed_guard_is_made_again_later(mode):
    left, right = dynamic(mode, 3, 7), dynamic(mode, 7, 5)
    with mode.shape_env.suppress_guards():
        tinfer.infer("mm", left, right)
    assert guards(mode) == []
    tinfer.infer("mm", left, right)
    assert len(guards(mode)) == 1


def test_a_size_that_depends_on_contents_is_unbacked_and_flows_on(mode):
    x = dynamic(mode, 3, 7, static=[1])
    torch._check(x.shape[0] <= 10)
    places = tinfer.infer("nonzero", x)
    count = places.size[0]
    assert free_unbacked_symbols(count)
    assert statically_known_true(count >= 0) and statically_known_true(count <= 70)
    assert tinfer.infer("sum", places, [1]).size[0].node is count.node
    assert tinfer.infer("nonzero", x).size[0].node.expr != count.node.expr


def test_a_choice_on_an_unbacked_size_is_unknown_and_a_requirement_is_deferred(mode):
    count = mode.shape_env.create_unbacked_symint()
    torch._check(count >= 0)
    with mode:
        x = torch.empty(count, 4)
    with pytest.raises(tinfer.UnknownResultError, match="unbacked"):
        tinfer.infer(aten.squeeze.default, x)
    assert tinfer.infer("narrow", x, 0, 0, 3).size == (3, 4)
    assert statically_known_true(count >= 3)
    assert guards(mode) == []


def test_a_part_that_has_no_operation_here_passes_through(mode):
    x = dynamic(mode, 9)
    size = torch.sym_int(x.shape[0] * 1.7)
    doubled = tinfer.infer(aten.repeat.default, tinfer.TensorSpec([size]), [2]).size[0]
    assert (doubled.node.expr, doubled.node.hint) == (2 * size.node.expr, 30)


def test_a_view_with_plain_sizes_keeps_its_symbolic_storage(mode):
    with mode:
        row = dynamic(mode, 3, 8, static=[1])[0]
    spec = tinfer.infer("unsqueeze", row, 0)
    assert spec.size == (1, 8)
    assert hints([spec.storage_size]) == (96,)


def test_specs_of_symints_compare_print_and_make_tensors(mode):
    x = dynamic(mode, 3, 7)
    spec = tinfer.TensorSpec(x.shape)
    assert spec == tinfer.infer("relu", x) != tinfer.TensorSpec(x.shape[::-1])
    assert repr(spec) == f"f32[{x.shape[0]},{x.shape[1]}]"
    made = torch.Tensor._make_wrapper_subclass(
        type("Wrapper", (torch.Tensor,), {"__torch_dispatch__": None}), **spec
    )
    assert hints(made.stride()) == (7, 1)
    assert guards(mode) == []


def test_sizes_of_two_kinds_or_of_two_shape_envs_are_unknown(mode):
    x = dynamic(mode, 3)
    with pytest.raises(tinfer.UnknownResultError, match="both"):
        tinfer.infer(aten.add.Tensor, x, "f32[n]")
    with pytest.raises(tinfer.UnknownResultError, match="SymInt"):
        tinfer.infer(aten.add.Tensor, x, dynamic(FakeTensorMode(shape_env=ShapeEnv()), 3))
