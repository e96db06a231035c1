/* The expected facts are those of onnx.defs. */
#include "support/values.h"

#include <string.h>

static const tinfer_op *found(const char *domain, const char *name, int version)
{
    const tinfer_op *op = NULL;

    cr_assert_eq(tinfer_onnx_op_find(domain, name, version, &op, NULL), TINFER_OK, "%s", name);
    return op;
}

static void expect_missing(const char *domain, const char *name, int version, const char *message)
{
    const tinfer_op *op = NULL;
    tinfer_error error;

    cr_expect_eq(tinfer_onnx_op_find(domain, name, version, &op, &error), TINFER_INVALID);
    cr_expect_str_eq(message_of(&error), message);
}

Test(onnx_registry, finds_the_highest_version_that_is_wanted)
{
    cr_expect_eq(tinfer_onnx_opset(""), 27);
    cr_expect_eq(tinfer_onnx_opset("ai.onnx.ml"), 5);
    cr_expect_eq(tinfer_onnx_opset("aten"), 0);
    cr_expect_eq(tinfer_op_version(found("", "Conv", 0)), 22);
    cr_expect_eq(tinfer_op_version(found("ai.onnx", "Conv", 21)), 11);
    cr_expect_eq(found("", "Conv", 10), tinfer_op_find(NULL, "ai.onnx", "Conv", NULL, 1));
    expect_missing("", "Convolve", 0, "there is no operator ai.onnx::Convolve");
    expect_missing("", "Erf", 8, "ai.onnx::Erf came with opset 9, after 8");
    expect_missing("aten", "add", 0, "ONNX has no domain aten");
}

Test(onnx_registry, lists_schemas_with_and_without_history)
{
    int counts[2] = {0}, without_family = 0;

    for (int history = 0; history < 2; history++)
        for (const tinfer_op *op = NULL; (op = tinfer_onnx_op_next(op, history));) {
            counts[history]++;
            without_family += !history && !*tinfer_op_rule(op, TINFER_RULE_SHAPE);
        }
    cr_expect_eq(counts[true], 639);
    cr_expect_eq(counts[false], 226);
    cr_expect_eq(without_family, 4, "If, Loop, Scan and SequenceMap");
    cr_expect_null(tinfer_onnx_op_next(tinfer_op_next(NULL, NULL), true));
}

Test(onnx_registry, tells_parameters_attributes_and_constraints)
{
    const tinfer_op *gather = found("", "Gather", 13), *loop = found("", "Loop", 1);
    tinfer_onnx_formal indices = tinfer_onnx_input(gather, 1);
    tinfer_parameter axis = tinfer_op_argument(gather, 2);

    cr_expect_str_eq(indices.variable, "Tind");
    cr_expect_str_eq(indices.types, "i32|i64");
    cr_expect_eq(indices.dtypes, TINFER_DTYPE_BIT(TINFER_I32) | TINFER_DTYPE_BIT(TINFER_I64));
    cr_expect_eq(indices.differentiability, TINFER_NOT_DIFFERENTIABLE);
    cr_expect_eq(tinfer_onnx_output(gather, 0).differentiability, TINFER_DIFFERENTIABLE);
    cr_expect(!tinfer_onnx_input(gather, 2).variable && !tinfer_onnx_output(gather, 1).variable);
    cr_expect(axis.flags == TINFER_PARAMETER_KEYWORD_ONLY && !strcmp(axis.type, "int"));
    cr_expect_str_eq(written(*axis.default_value), "0");
    cr_expect(tinfer_op_argument(loop, 0).flags & TINFER_PARAMETER_OPTIONAL);
    cr_expect(tinfer_op_argument(loop, 2).flags & TINFER_PARAMETER_LIST);
    cr_expect(tinfer_onnx_input(loop, 2).heterogeneous);
    cr_expect_null(tinfer_op_argument(loop, 3).default_value);
}

Test(onnx_registry, tags)
{
    cr_expect(tinfer_op_has_tag(found("", "HardSwish", 0), "function"));
    cr_expect_not(tinfer_op_has_tag(found("", "Conv", 0), "function"));
    cr_expect(tinfer_op_has_tag(found("", "Upsample", 10), "deprecated"));
    cr_expect(tinfer_op_has_tag(found("ai.onnx.preview", "FlexAttention", 0), "experimental"));
    cr_expect(tinfer_op_is_random(found("", "Bernoulli", 0)));
    cr_expect_not(tinfer_op_is_random(found("", "Range", 0)));
}

Test(onnx_registry, names_in_the_notation)
{
    expect("ai.onnx::Squeeze-12(f32[1,3], axes=[0])", "f32[3]");
    expect("onnx::squeeze(f32[1,3], i64[1]{0})", "f32[3]");
    expect_error("onnx::Gelu-19(f32[2])", "came with opset 20");
    expect_error("onnx::Nothing(f32[2])", "no operator ai.onnx::Nothing");
}
