"""Rules for other libraries' operators, from Python."""

import pytest
import torch

import tinfer
from tinfer import InvalidCallError, TensorSpec, UnknownResultError

matrix = torch.ones(4, 6)


@pytest.fixture
def library():
    with torch.library._scoped_library("ruled", "DEF") as defined:
        yield defined


def test_named_rules_answer_for_an_operator_without_a_fake_kernel(library):
    library.define("mix(Tensor x, Tensor y) -> Tensor")
    with pytest.raises(UnknownResultError):
        tinfer.infer(torch.ops.ruled.mix.default, matrix, matrix)

    tinfer.register(torch.ops.ruled.mix, dtype="float(promote(x, y))", shape="binary(x, y)")
    assert tinfer.infer(torch.ops.ruled.mix.default, "i32[2,1]", "i64[3]") == TensorSpec([2, 3])
    with pytest.raises(InvalidCallError, match="ruled::mix"):
        tinfer.Target("cpu").infer("ruled::mix", "f32[2]", "f32[3]")

    tinfer.register("ruled::mix", dtype="b8", shape="unary(x)")
    assert tinfer.infer("ruled::mix", "f32[2]", "f32[3]") == TensorSpec([2], torch.bool)


def test_rules_may_come_before_the_operator_and_hold_for_their_schema_alone():
    tinfer.register("early::f(Tensor x, int n = 1) -> Tensor", dtype="i64", shape="unary(x)")
    assert tinfer.infer("early::f", matrix).dtype == torch.int64
    with torch.library._scoped_library("early", "DEF") as library:
        library.define("f(Tensor x, int n=1) -> Tensor")
        assert tinfer.infer("early::f", matrix).dtype == torch.int64
    with torch.library._scoped_library("early", "DEF") as library:
        library.define("f(Tensor x) -> Tensor")
        with pytest.raises(UnknownResultError):
            tinfer.infer("early::f", matrix)


@pytest.mark.parametrize(
    ("kind", "argument"),
    [
        ("Stream", torch.Stream("cpu")),
        ("Storage", matrix.untyped_storage()),
        ("Dict(str, int)", {"a": 1}),
        ("(int, str)", (1, "f32[")),
        ("int[][]", [[1], [2, 3]]),
        ("Any", object()),
        (
            "__torch__.torch.classes.profiler._RecordFunction",
            torch.ops.profiler._record_function_enter_new("a"),
        ),
    ],
)
def test_an_opaque_argument_costs_no_rule(library, kind, argument):
    library.define(f"with_opaque(Tensor x, {kind} extra) -> Tensor")
    tinfer.register("ruled::with_opaque", dtype="f64", shape="unary(x)")
    assert tinfer.infer("ruled::with_opaque", matrix, argument) == TensorSpec([4, 6], torch.float64)


def test_a_function_is_a_rule(library):
    library.define(
        "cut(Tensor(a) x, int[] at, *, ScalarType? dtype=None) -> (Tensor(a), Tensor[], int)"
    )

    @tinfer.register("ruled::cut")
    def cut(x, at, *, dtype):
        if not at:
            raise IndexError("at is empty")
        if at == [0]:
            raise UnknownResultError("it depends")
        return tinfer.infer("t", x), [TensorSpec([n], dtype) for n in at], len(at)

    view, parts, count = tinfer.infer("ruled::cut", matrix, [2, 3], dtype=torch.int8)
    assert (view.strides, view.alias, count) == ((1, 6), "x", 2)
    assert parts == [TensorSpec([2], torch.int8), TensorSpec([3], torch.int8)]
    with pytest.raises(IndexError, match=r"ruled::cut: .*at is empty") as raised:
        tinfer.infer("ruled::cut", matrix, [])
    assert isinstance(raised.value, InvalidCallError)
    with pytest.raises(UnknownResultError):
        tinfer.infer("ruled::cut", matrix, [0])


@pytest.mark.parametrize("returned", [None, (matrix,), (matrix, matrix), (2, [matrix])])
def test_a_function_that_does_not_suit_the_schema_gives_no_answer(returned):
    tinfer.register("early::pair(Tensor x) -> (Tensor, Tensor[])")(lambda x: returned)
    with pytest.raises(UnknownResultError, match="its rule must give"):
        tinfer.infer("early::pair", matrix)


@pytest.mark.parametrize(
    ("op", "rules", "words"),
    [
        ("ruled::nothing", {"dtype": "x"}, "give its whole schema"),
        ("aten::neg", {"dtype": "self"}, "is ATen's"),
        ("ruled::one(Tensor y) -> Tensor", {"dtype": "y"}, "another schema"),
        ("ruled::one", {"dtype": "x", "shape": "unary(y)"}, "no argument 'y'"),
        ("ruled::one", {"shape": "unary(x)"}, "needs a dtype rule"),
        ("ruled::two(Tensor x", {"dtype": "x"}, "expected"),
    ],
)
def test_wrong_rules_are_refused(library, op, rules, words):
    library.define("one(Tensor x) -> Tensor")
    with pytest.raises(ValueError, match=words):
        tinfer.register(op, **rules)
