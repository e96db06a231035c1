#include "support/values.h"

#include <string.h>

static const char *refusal(const char *text)
{
    tinfer_error error;

    return tinfer_context_register_all(test_context(), text, strlen(text), &error)
               ? message_of(&error)
               : "";
}

Test(custom_files, operators_are_read_as_the_command_lists_them)
{
    cr_assert_str_eq(refusal("\357\273\277# ours\r\n\r\n"
                             "my::mix(Tensor x, Tensor y) -> Tensor  # a blend\r\n"
                             "  dtype    float(promote(x, y))  # as div\r\n"
                             "\tShape: binary(x, y)\r"
                             "shape::bare(Tensor x) -> Tensor"),
                     "");
    cr_expect_str_eq(answer_in(test_context(), "my::mix(i32[2,1], i64[3])"), "f32[2,3]");
    cr_expect(tinfer_op_find(test_context(), "shape", "bare", "", 0));
}

Test(custom_files, a_fault_names_its_line_and_registers_nothing)
{
    static const char *const faults[][2] = {
        {"  shape unary(x)\n  shape unary(x)", "line 5: the operator has a rule of this kind"},
        {"rejects invalid", "line 4: expected a schema"},
        {"\nmy::g(Tensr x) -> Tensor", "line 5: in the schema, column 7"},
        {"my::g(Tensor x) -> Tensor\n dtype y", "line 4: "},
        {"my::f(Tensor x) -> Tensor", "line 4: my::f is already registered"}};

    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        const char *message =
            refusal(repeated("\nmy::f(Tensor x) -> Tensor\n  dtype x\n", "", 0, faults[i][0]));

        cr_expect(strstr(message, faults[i][1]), "%s", message);
        cr_expect_null(tinfer_op_find(test_context(), "my", "f", "", 0));
    }
    cr_expect_str_eq(refusal("dtype x"), "line 1: a rule comes after its operator's schema");
}
