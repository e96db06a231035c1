/* Calls as PyTorch prints them: FX's graphs and code, exported programs, and the logs of dispatch
 * modes. The names of tensors are replaced by their annotations. */
#include "notation/rewritten.h"

static void expect_value(const char *pasted, const char *canonical)
{
    cr_expect_str_eq(written(parsed(pasted)), canonical, "%s gives %s", pasted,
                     written(parsed(pasted)));
    cr_expect_str_eq(written(parsed(canonical)), canonical);
}

Test(pasted, what_stands_around_a_call_is_passed_over)
{
    const char *relu = "aten::relu(f32[2])";

    expect_call("relu = torch.ops.aten.relu.default(f32[2]);  x_1 = y = None", relu);
    expect_call("relu: \"f32[Max(1, s0)][1]cuda:0\" = torch.ops.aten.relu.default(f32[2])", relu);
    expect_call("$1: f32[2] = torch._ops.aten.relu.default($0: f32[2])", relu);
    expect_call("    aten::relu(t: f32[2])  ->  t: f32[2]", relu);
    expect_call("Dispatch Log: aten.relu.default(*(f32[2],), **{})", relu);
    expect_call("aten.relu.default(*[f32[2]], **None)", relu);
    expect_call("<OpOverload(op='aten.relu', overload='default')> (f32[2],) None", relu);
    expect_call("<OpOverloadPacket(op='aten.relu')>(f32[2]);", relu);
    expect_call("aten.add.Tensor (f32[2], 1) {'alpha': 2}", "aten::add.Tensor(f32[2], 1, alpha=2)");
    expect_call("%div : [num_users=1] = call_function[target=torch.ops.aten.div.Tensor_mode]"
                "(args = (%x: f32[2], 2), kwargs = {rounding_mode: floor})",
                "aten::div.Tensor_mode(f32[2], 2, rounding_mode=\"floor\")");
    expect_error("relu(f32[2]); neg(f32[2])", "column 15: expected nothing more");
    expect_error("relu(%x_1)", "write f32[2,3] in its place");
}

Test(pasted, the_schema_tells_what_quotes_mean)
{
    expect_call("relu(\"f32[2, 3][1, 2]cpu\")", "aten::relu(f32[2,3][1,2])");
    expect_call("add(\"f32[2]\", 'i64[]')", "aten::add.Tensor(f32[2], i64[])");
    expect_call("cat(['t: f32[2]', 't$1: f32[3]'])", "aten::cat([f32[2], f32[3]])");
    expect_call("index.Tensor(f32[2,3], ['None', 'i64[2]'])",
                "aten::index.Tensor(f32[2,3], [None, i64[2]])");
    expect_call("view(f32[6], ['2', '-1'])", "aten::view(f32[6], [2, -1])");
    expect_call("ones([2], device='cuda:1')", "aten::ones([2], device=cuda:1)");
    expect_call("to(f32[2], 'cpu', torch.half)", "aten::to.device(f32[2], cpu, f16)");
    expect_call("gelu(f32[2], approximate=none)", "aten::gelu(f32[2])");
    expect_call("pad(f32[1,4], [1, 1], reflect)", "aten::pad(f32[1,4], [1, 1], \"reflect\")");
    expect_call("einsum('i', [f32[2]])", "aten::einsum(\"i\", [f32[2]])");
    expect_call("div(f32[2], 2, rounding_mode=None)",
                "aten::div.Scalar_mode(f32[2], 2, rounding_mode=None)");
    expect_error("sum(f32[2], 'all')", "the arguments fit no overload");
    expect_error("relu.default('f33[2]')", "but got a string");
    expect_error("gelu.default(f32[2], approximate=None)", "but got None");
}

Test(pasted, python_spells_values_in_its_own_ways)
{
    expect_value("device(type='cpu')", "cpu");
    expect_value("device(type='cuda', index=1)", "cuda:1");
    expect_value("torch.device(\"cuda:2\")", "cuda:2");
    expect_value("torch.device('cuda', 0)", "cuda:0");
    expect_value("device(type='delayed', index=0)", "privateuseone:0");
    expect_value("torch.Size([2, 3])", "[2, 3]");
    expect_value("torch.Size([])", "[]");
    expect_value("[float('-inf'), -float(\"inf\"), float('nan'), float(2)]",
                 "[-inf, -inf, nan, 2.0]");
    expect_value("[math.inf, -torch.inf, np.float32(0.5), np.int64(3)]", "[inf, -inf, 0.5, 3]");
    expect_value("complex(inf, 1)", written(parsed("inf+1j")));
    expect_value("n: \"Sym(2*s0)\"", "2*s0");
    expect_value("<torch._C.Generator object at 0x7fc99e396b90>", "Generator");
    expect_value("[<torch.ScriptObject object at 0x7f>, {'a': {1: '}'}}]", "[<opaque>, <opaque>]");
    expect_error("ones([2], device=device(type='moon'))", "expected a device");
    expect_error("ones([2], device=device('cuda', -1))", "cannot be negative");
    expect_error("full([2], float('much'))", "expected a real number");
    expect_error("view(f32[2], torch.Size(2))", "expected a list of sizes");
}

Test(pasted, a_printed_tensor_is_read)
{
    expect_value("tensor([[1., 2., 3.], [4., 5., 6.]])", "f32[2,3]");
    expect_value("tensor([3, -1])", "i64[2]{3,-1}");
    expect_value("tensor([ True, False])", "b8[2]");
    expect_value("tensor([1.+0.j])", "c64[1]");
    expect_value("tensor([], size=(0, 3), dtype=torch.int32)", "i32[0,3]");
    expect_value("tensor(2., dtype=torch.float16, grad_fn=<MulBackward0>)", "f16[] requires_grad");
    expect_value("tensor(..., device='meta', size=(2, 3), dtype=torch.int64)", "i64[2,3]meta");
    expect_value("Parameter(FakeTensor(..., device='cuda:0', size=(s0,), requires_grad=True))",
                 "f32[s0]cuda:0 requires_grad");
    expect_value("TensorMetadata(shape=torch.Size([3, 2]), dtype=torch.float64, "
                 "requires_grad=False, stride=(1, 3), memory_format=None, is_quantized=False, "
                 "qparams={})",
                 "f64[3,2][1,3]");
    expect_error("relu(tensor([1., 1.,  ..., 1.]))", "'...' hides how many");
    expect_error("relu(tensor([[1.], [1., 2.]]))", "lists of equal lengths");
    expect_error("relu(tensor(..., size=(-1,)))", "negative");
    expect_error("relu(tensor(size=(2,), layout=torch.sparse_coo))", "no such argument");
}

Test(pasted, a_tensor_names_its_device_where_that_is_not_the_targets)
{
    expect_value("f32[2]cpu", "f32[2]");
    expect_value("i64[2]+1cuda:1 requires_grad{1,2}", "i64[2]+1cuda:1 requires_grad{1,2}");
    expect_value("f32[2]+n meta", "f32[2]+n meta");
    expect("t(f32[2,3]meta requires_grad)", "f32[3,2][1,3]meta@self");
    expect("ones([2], device=meta)", "f32[2]meta");
}
