"""ONNX's branches and loops."""

import pytest
from onnx import helper
from onnx_examples import model_of
from onnx_support import assert_true_to_the_reference, graph, loop, node, types_in

from tinfer.onnx import (
    value_types,
)

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Mystery")


def with_control(*nodes):
    model = model_of("""g (float[n] x, float[m] other) => ()
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] far = {99},
         bool yes = {1}> { n = Shape(x) m = Shape(other) trips = Squeeze(m) }""")
    model.graph.node.extend(nodes)
    return model


CONTROL_BINDINGS = [{"n": n, "m": m} for n in (1, 2, 5) for m in (1, 2, 3, 6)]


def test_a_condition_on_sizes_chooses_sizes_and_elements():
    longer = graph([node("Concat", "x,x", "a", axis=0), node("Add", "n,m", "b")], "", "a b")
    other = graph([node("Identity", "other", "c"), node("Identity", "two", "d")], "", "c d")
    model = with_control(
        node("Less", "n,m", "is_short"),
        node("If", "is_short", "y,size", then_branch=longer, else_branch=other),
        node("ConstantOfShape", "size", "z"),
    )
    assert "unk" not in "".join(value_types(model).values())
    assert_true_to_the_reference(model, CONTROL_BINDINGS)


def test_a_branch_whose_assumption_the_condition_rules_out_chooses_no_size():
    squeezed = graph([node("Squeeze", "x", "a"), node("Shape", "a", "b")], "", "b")
    pair = graph([node("Concat", "n,m", "c", axis=0)], "", "c")
    model = with_control(
        node("Equal", "n,one", "is_lone"),
        node("If", "is_lone", "y", then_branch=squeezed, else_branch=pair),
    )
    assert value_types(model)["y"] == "i64[?]"


ROW = [node("Reshape", "i,one", "a"), node("Add", "a,one", "b"), node("Slice", "other,a,b", "c")]


STEADY_LOOPS = {
    "a row each time": [loop([*ROW, node("Concat", "before,c", "after", axis=0)], "x")],
    "a counter": [
        loop([node("Add", "before,n", "after")], "two"),
        node("ConstantOfShape", "y", "z"),
    ],
    "perhaps never": [
        node("Sub", "m,two", "fewer"),
        loop([node("Concat", "before,x", "after", axis=0)], "other", "fewer"),
    ],
}


@pytest.mark.parametrize("name", STEADY_LOOPS)
def test_a_loop_that_adds_the_same_each_time(name):
    model = with_control(*STEADY_LOOPS[name])
    assert "unk" not in "".join(value_types(model).values())
    assert_true_to_the_reference(model, CONTROL_BINDINGS)


def test_a_sequence_gets_an_item_for_each_iteration():
    model = with_control(
        helper.make_node("SequenceEmpty", [], ["empty"]),
        loop([node("SequenceInsert", "before,x", "after")], "empty"),
        node("ConcatFromSequence", "y", "z", axis=1, new_axis=1),
    )
    assert value_types(model)["z"] == "f32[n,m]"


@pytest.mark.parametrize(
    "steps",
    [
        [node("Concat", "before,before", "after", axis=0)],
        [node("Slice", "before,one,far", "after")],
        [*ROW, node("Slice", "other,zero,b", "d"), node("Concat", "before,d", "after", axis=0)],
    ],
)
def test_a_loop_that_adds_more_or_less_each_time_leaves_the_size_unknown(steps):
    assert value_types(with_control(loop(steps, "x")))["y"] == "f32[?]"


def test_a_body_may_take_the_iteration_as_a_vector():
    model = model_of("""g (float[n] x, int64 trips) => (float[?,?] rows) { rows = Loop(trips, ) <
        body = b (int64[1] i, bool go) => (bool on, float[?] row) {
            on = Identity(go) row = Gather(x, i) }> }""")
    assert value_types(model, strict_mode=True)["rows"] == "f32[unk1,1]"


def test_a_branch_that_cannot_run_is_left_out():
    text = """g (float[n,3] x, bool c) => (float[?,?] z) <int64[1] last = {1}> { z = If(c) <
        then_branch = t () => (float[?] a) { a = Squeeze(x, last) },
        else_branch = e () => (float[?,?] b) { b = Identity(x) }> }"""
    with pytest.warns(UserWarning, match="Squeeze"):
        assert types_in(text)["z"] == "f32[n,3]"


def test_what_one_branch_assumes_does_not_bind_the_other():
    text = """g (float[n] x, float[2] two, float[3] three, bool c) => (float[?] z) { z = If(c) <
        then_branch = t () => (float[?] a) { a = Add(x, two) },
        else_branch = e () => (float[?] b) { b = Add(x, three) }> }"""
    assert types_in(text)["z"] == "f32[?]"


@pytest.mark.parametrize("between", ["Relu", "Transpose", "Cast"])
def test_a_change_that_passes_along_all_that_a_loop_carries(between):
    """A run of the body for each of these would pass the limit on steps."""
    count, attributes = 3000, {"to": 1} if between == "Cast" else {}
    steps = [node(between, f"v{i}", f"w{i + 1}", **attributes) for i in range(count - 1)]
    steps += [node("Concat", "v0,v0", "w0", axis=0), node("Neg", "steady", "still")]
    before, after = (" ".join(f"{letter}{i}" for i in range(count)) for letter in "vw")
    body = graph(steps, f"i go steady {before}", f"go still {after}")
    outputs = after.replace("w", "y").replace(" ", ",")
    types = value_types(
        with_control(node("Loop", "trips,yes,x" + ",x" * count, f"kept,{outputs}", body=body))
    )
    assert (types["kept"], types[f"y{count - 1}"]) == ("f32[n]", "f32[?]")
