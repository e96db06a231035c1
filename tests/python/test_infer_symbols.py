"""Sizes that are names, in tinfer.infer and in a tinfer.Context."""

import pickle

import pytest
import torch

import tinfer


def test_names_go_in_as_text_and_come_out_as_text():
    hidden = tinfer.infer("linear", "f32[batch,seq,64]", torch.ones(32, 64))
    assert (hidden.size, hidden.strides) == (("batch", "seq", 32), ("32*seq", 32, 1))
    assert hidden.storage_size == "128*batch*seq"
    assert tinfer.infer("view", hidden, ["batch", 4, -1]).size == ("batch", 4, "8*seq")
    assert tinfer.infer("narrow", hidden, 1, "seq-1", 1).storage_offset == "32*seq-32"
    assert tinfer.infer("arange", "seq").size == ("seq",)
    assert tinfer.infer("sym_size.int", hidden, 1) == "seq"


def test_a_string_argument_stays_one():
    assert tinfer.infer("gelu", "f32[n]", approximate="tanh").size == ("n",)
    assert tinfer.infer("einsum", "ij,jk->ik", ["f32[a,b]", "f32[b,c]"]).size == ("a", "c")


def test_specs_with_names_compare_print_and_pickle():
    spec = tinfer.TensorSpec(["n + n", 3])
    assert repr(spec) == "f32[2*n,3]"
    assert spec == tinfer.TensorSpec(["2*n", "3"]) == pickle.loads(pickle.dumps(spec))
    assert spec != tinfer.TensorSpec(["2*m", 3])
    assert len({spec, tinfer.TensorSpec(["n*2", 3]), tinfer.TensorSpec([0, 3])}) == 2
    with pytest.raises(TypeError):
        tinfer.TensorSpec("batch")
    with pytest.raises(tinfer.InvalidCallError, match=r"n \+"):
        tinfer.TensorSpec(["n +"])


def test_a_spec_does_not_take_its_names_for_one_or_more():
    context = tinfer.Context()
    context.declare("past", min=0)
    first = context.infer("slice", "f32[past]", 0, 0, 1)
    assert repr(first) == "f32[min(past,1)]@self"
    assert pickle.loads(pickle.dumps(first)).size == ("min(past,1)",)


def test_an_error_names_the_symbols():
    with pytest.raises(tinfer.InvalidCallError, match=r"aten::mm: .*k\+1"):
        tinfer.infer("mm", "f32[2,k]", "f32[k+1,2]")


def test_a_context_keeps_its_assumptions_and_infer_none():
    context = tinfer.Context()
    context.infer("mm", "f32[2,k]", "f32[64,2]")
    with pytest.raises(tinfer.InvalidCallError):
        context.infer("mm", "f32[2,k]", "f32[32,2]")
    assert context.assumptions == ["k == 64"]
    assert context.simplify("k//2") == 32
    for size in (64, 32):
        assert tinfer.infer("mm", "f32[2,k]", f"f32[{size},2]").size == (2, 2)


def test_choices_follow_hints():
    context = tinfer.Context(hints={"a": 1, "b": 5, "none": 0})
    assert context.infer("add", "f32[a]", "f32[b]").size == ("b",)
    context.infer("squeeze", "f32[c]")
    assert (context.guards, context.guesses) == (["a == 1"], ["c != 1"])
    assert (context.hint("2*b+none"), context.hint("b+c")) == (10, None)
    with pytest.raises(tinfer.InvalidCallError):
        context.infer("amax", "f32[none]", [0])


def test_a_size_that_depends_on_contents_flows_on():
    context = tinfer.Context("cpu")
    places = context.infer("nonzero", torch.ones(2, 3))
    (count, rank) = places.size
    assert (context.bounds(count), rank) == ((0, 6), 2)
    assert context.infer("cat", [places, places]).size == (f"2*{count}", 2)
    with pytest.raises(tinfer.InvalidCallError):
        context.infer("narrow", places, 0, 0, 7)
    assert context.evaluate(f"2*{count}", {count: 4}) == 8
    with pytest.raises(tinfer.UnknownResultError):
        tinfer.infer("nonzero", torch.ones(2, 3))


def test_declaring_and_assuming():
    context = tinfer.Context()
    context.declare("past", min=0, max=100)
    context.assume("seq <= 28")
    assert (context.bounds("past+seq"), context.bounds("other")) == ((1, 128), (1, None))
    context.declare("seq", min=4, hint=8)
    assert (context.bounds("seq"), context.hint("seq")) == ((4, 28), 8)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda context: context.declare("seq", max=2, hint=3),
        lambda context: context.declare("seq", hint=600),
        lambda context: context.declare("new", min=3, max=2),
        lambda context: context.declare(""),
        lambda context: context.assume("seq > 512"),
        lambda context: context.assume("seq"),
        lambda context: context.evaluate("seq", {}),
        lambda context: context.bounds("seq +"),
        lambda context: tinfer.Context(hints={"n": -1}),
        lambda context: tinfer.Context("abacus"),
    ],
)
def test_a_mistake_is_a_value_error_that_changes_nothing(mistake):
    context = tinfer.Context()
    context.assume("seq <= 512")
    with pytest.raises(ValueError):
        mistake(context)
    assert (context.assumptions, context.bounds("seq")) == (["seq <= 512"], (1, 512))


def test_a_rule_in_python_is_not_asked_about_symbols():
    library = torch.library.Library("tinfer_symbols", "DEF")
    library.define("twice(Tensor x) -> Tensor")
    tinfer.register("tinfer_symbols::twice")(lambda x: tinfer.TensorSpec([2 * x.size[0]]))
    assert tinfer.infer("tinfer_symbols::twice", "f32[3]").size == (6,)
    with pytest.raises(tinfer.UnknownResultError):
        tinfer.infer("tinfer_symbols::twice", "f32[n]")
