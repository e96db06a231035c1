#include "notation/rewritten.h"

Test(notation, operators_go_by_each_usual_name)
{
    const char *const names[] = {"aten::add.Tensor",
                                 "add.Tensor",
                                 "aten.add.Tensor",
                                 "torch.ops.aten.add.Tensor",
                                 "add",
                                 "aten::add",
                                 "aten.add",
                                 "torch.ops.aten.add",
                                 "ATEN::Add.tensor",
                                 " aten :: add . Tensor ",
                                 "\357\273\277add.Tensor"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        expect_call(repeated(names[i], "", 0, "(f32[2], f32[2])"),
                    "aten::add.Tensor(f32[2], f32[2])");
    expect_call("relu.default(f32[2])", "aten::relu(f32[2])");
    expect_call("aten::relu.default(f32[2])", "aten::relu(f32[2])");
    expect_call("torch.ops.aten.relu.default(f32[2])", "aten::relu(f32[2])");
}

Test(notation, the_arguments_choose_an_overload)
{
    expect_call("sum(f32[2])", "aten::sum(f32[2])");
    expect_call("sum(f32[2], [0])", "aten::sum.dim_IntList(f32[2], [0])");
    expect_call("max(f32[2], dim=0)", "aten::max.dim(f32[2], 0)");
    expect_call("add(f32[2], 1)", "aten::add.Scalar(f32[2], 1)");
    expect_call("add(f32[2], f32[2], out=f32[2])", "aten::add.out(f32[2], f32[2], out=f32[2])");
    expect_call("div(f32[2], f32[2], rounding_mode='floor')",
                "aten::div.Tensor_mode(f32[2], f32[2], rounding_mode=\"floor\")");
    expect_error("add(f32[2], None)", "aten::add: the arguments fit no overload (Scalar: expected "
                                      "Scalar for other); it has Scalar, ");
    expect_error("conv2d(f32[1,1,4], f32[1,1,2], strid=2)",
                 "default: there is no argument 'strid'");
    expect_error("mm(f32[2,3])", "default: the argument 'mat2' is missing");
}

Test(notation, arguments_go_by_position_or_name_and_defaults_go_unwritten)
{
    expect_call("add.Tensor(other = 2, self = f32[2], alpha = 1,)", "aten::add.Tensor(f32[2], 2)");
    expect_call("add.Tensor(f32[2], 2, ALPHA=3) # twice", "aten::add.Tensor(f32[2], 2, alpha=3)");
    expect_call("max.dim(f16[4,5], 1, keepdim=true)\r\n", "aten::max.dim(f16[4,5], 1, True)");
    expect_call("flatten.using_ints(f32[2], end_dim=0)", "aten::flatten.using_ints(f32[2], 0, 0)");
}

Test(notation, a_call_that_cannot_be_read_says_why)
{
    expect_error("nothing(f32[2])", "there is no operator aten::nothing");
    expect_error("aten.nothing(f32[2])", "there is no operator aten::nothing");
    expect_error("mylib::relu(f32[2])", "there is no operator mylib::relu");
    expect_error("relu.Tensor(f32[2])", "there is no overload 'Tensor'; it has default, out");
    expect_error("add.default(f32[2], 1)", "there is no overload 'default'");
    expect_error("aten::a.b.c(f32[2])", "expected a name such as aten::add.Tensor");
    expect_error("(f32[2])", "column 1: expected an operator's name");
    expect_error("relu", "expected '(', but the text ends");
    expect_error("relu(f32[2]) -> f32[2]", "column 14: expected nothing more");
    expect_error("add.Tensor(f32[2])", "aten::add.Tensor: the argument 'other' is missing");
    expect_error("add.Tensor(f32[2], 1, 2)", "expected at most 2 arguments by position, got 3");
    expect_error("add.Tensor(f32[2], 1, beta=2)", "there is no argument 'beta'");
    expect_error("add.Tensor(f32[2], 1, self=f32[2])", "the argument 'self' is given twice");
    expect_error("add.Tensor(self=f32[2], 1)", "an argument by position follows one by name");
}

Test(notation, results)
{
    expect("aten::add.Tensor(i32[2,3], f32[3], alpha=2)", "f32[2,3]");
    expect("transpose.int(f32[2,3], 0, 1)", "f32[3,2][1,3]@self");
    expect("max.dim(f16[4,5], 1, True)", "(f16[4,1], i64[4,1])");
    expect("split.Tensor(f32[4], 2)", "[f32[2]@self, f32[2]+2@self]");
    expect("unbind.int(f32[0])", "[]");
    expect("nonzero(b8[4,5])", "i64[?,2]");
}
