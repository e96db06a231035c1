/* Each limit of docs/limits.md lets its last value through, and refuses the next. */
#include "support/values.h"

#include <string.h>

static tinfer_status status_of(const char *call, const char **message)
{
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;
    tinfer_result result;
    char memory[TINFER_RESULT_BYTES];
    tinfer_status status;

    tinfer_result_init(&result, memory, sizeof memory);
    status = tinfer_call_parse(test_context(), call, strlen(call), &op, &args, &result.error);
    if (status == TINFER_OK)
        status = tinfer_infer(test_context(), op, args->as.items, args->length, &result);
    tinfer_value_free(args);
    *message = status == TINFER_OK ? "" : message_of(&result.error);
    return status;
}

static void expect_limit(const char *within, const char *past, const char *limit)
{
    const char *message = NULL;

    cr_expect_neq(status_of(within, &message), TINFER_OVER_LIMIT, "%s", message);
    cr_expect_eq(status_of(past, &message), TINFER_OVER_LIMIT, "%s", message);
    cr_expect(strstr(message, limit) && strlen(message) < 120, "%s", message);
}

Test(limits, rank)
{
    expect_limit(repeated("neg(f32[", "1,", 64, "])"), repeated("neg(f32[", "1,", 65, "])"), "64");
    expect_limit(repeated("zeros([", "1,", 64, "])"), repeated("zeros([", "1,", 65, "])"), "64");
    expect_limit(repeated("unsqueeze(f32[", "1,", 63, "], 0)"),
                 repeated("unsqueeze(f32[", "1,", 64, "], 0)"), "64");
}

Test(limits, nesting)
{
    expect_limit(repeated("neg(", "[", 32, ""), repeated("neg(", "[", 33, ""), "32 levels");
    expect_limit("neg((", repeated("neg(", "(", 100000, ""), "32 levels");
    expect_limit("neg(f32[1]{", repeated("neg(", "f32[1]{", 100000, ""), "32 levels");
}

Test(limits, list_length)
{
    expect_limit(repeated("neg([", "1,", 1 << 20, "])"),
                 repeated("neg([", "1,", (1 << 20) + 1, "])"), "1048576 items");
}

Test(limits, text_length)
{
    size_t spaces = ((size_t)1 << 24) - strlen("neg(f32[])");

    expect_limit(repeated("neg(f32[])#", " ", spaces - 1, ""),
                 repeated("neg(f32[])#", " ", spaces, ""), "16777216 bytes");
}

Test(limits, name_length)
{
    expect_limit(repeated("", "n", 255, "()"), repeated("", "n", 256, "()"), "255 bytes");
    expect_limit(repeated("d::", "n", 253, ".o()"), repeated("d::", "n", 254, ".o()"), "255 bytes");
}

Test(limits, arguments)
{
    expect_limit(repeated("neg(", "1,", 64, ")"), repeated("neg(", "1,", 65, ")"), "64 arguments");
}

Test(limits, outputs)
{
    expect_limit("unbind.int(f32[262144])", "unbind.int(f32[262145])", "262144");
    expect_limit("split.Tensor(f32[1], 1)", "split.Tensor(f32[1000000000000], 1)", "262144");
}

Test(limits, no_count_overflows)
{
    expect("empty.memory_format([2305843009213693951])", "f32[2305843009213693951]");
    expect_error("empty.memory_format([2305843009213693952])", "overflow");
    expect_error("neg(f32[4294967296,4294967296])", "overflows 64 bits");
    expect_error("fft_hfftn(f32[5,6,7], [2305843009213693951])", "overflow");
    expect_error("neg(f32[3][4611686018427387904])", "too large");
    expect_error("add.Tensor(f32[4294967296,1], f32[4294967296])", "overflow");
}
