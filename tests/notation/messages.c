#include "support/values.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

Test(messages, say_what_came_and_what_was_expected)
{
    expect_error("mm(f32[2,3], f64[3,2])",
                 "aten::mm: mat2 is f64, but self is f32; they must match");
    expect_error("softmax(i32[2], 0)",
                 "the CPU has no kernel for i32; it takes f16, bf16, f32 and f64");
    expect_error("add_(i32[2], f32[2])", "f32, which cannot be cast to self (i32)");
    expect_error("add(u16[2], i8[2])", "self (u16) and other (i8) give no common dtype");
    expect_error("_foreach_add_.List([i32[2]], [f32[2]])",
                 "aten::_foreach_add_.List: aten::add_.Tensor: other is f32, which cannot be cast");
}

static const char *spelling(tinfer_parameter parameter, const char *dtype, char *buffer)
{
    bool is_list = parameter.flags & TINFER_PARAMETER_LIST;

    if (parameter.flags & TINFER_PARAMETER_TENSOR)
        sprintf(buffer, is_list ? "[%s[2,2]]" : "%s[2,2]", dtype);
    else if (!strncmp(parameter.type, "ScalarType", 10))
        return dtype;
    else if (!strncmp(parameter.type, "str", 3))
        return "''";
    else
        return is_list ? "[1]" : "1";
    return buffer;
}

/* The first tensor gets one dtype and the others another. Most such calls are rejected. */
static void write_call(char *call, const tinfer_op *op, const char *first, const char *others)
{
    char buffer[64];

    call += sprintf(call, "%s::%s.%s(", tinfer_op_domain(op), tinfer_op_name(op),
                    *tinfer_op_overload(op) ? tinfer_op_overload(op) : "default");
    for (size_t i = 0; i < tinfer_op_argument_count(op); i++) {
        tinfer_parameter parameter = tinfer_op_argument(op, i);

        if (!parameter.default_value)
            call += sprintf(call, "%s=%s,", parameter.name,
                            spelling(parameter, i ? others : first, buffer));
    }
    sprintf(call, ")");
}

Test(messages, never_quote_the_tables_syntax)
{
    static const char *const pairs[][2] = {{"b8", "b8"},   {"f32", "f64"},    {"i64", "c64"},
                                           {"c32", "u16"}, {"f8e5m2", "f16"}, {"qint8", "f32"}};
    size_t conditions = 0;
    regex_t syntax;
    char call[4096];

    cr_assert_eq(
        regcomp(&syntax,
                "[|{}]|[=!]=|[a-z]\\([a-z]|differs from| matches |cannot cast|overflows [a-z]|"
                "wide_unsigned|exotic|float8|subbyte",
                REG_EXTENDED | REG_NOSUB),
        0);
    for (const tinfer_op *op = NULL; (op = tinfer_op_next(NULL, op)) && !tinfer_op_version(op);) {
        for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
            const tinfer_op *read = NULL;
            tinfer_value *args = NULL;
            tinfer_dtype dtypes[64];
            tinfer_error error;
            char message[1024];

            write_call(call, op, pairs[i][0], pairs[i][1]);
            if (tinfer_call_parse(NULL, call, strlen(call), &read, &args, NULL) != TINFER_OK)
                cr_assert_fail("%s", call);
            if (tinfer_infer_dtypes(NULL, read, args->as.items, args->length, dtypes, &error) &&
                tinfer_error_condition(&error)) {
                conditions++;
                tinfer_error_format(NULL, &error, message, sizeof message);
                if (regexec(&syntax, message, 0, NULL, 0) == 0)
                    cr_expect_fail("%s", message);
            }
            tinfer_value_free(args);
        }
    }
    regfree(&syntax);
    cr_expect_gt(conditions, 5000);
}
