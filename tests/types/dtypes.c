/* The table's entries are compared with PyTorch and onnx_ir in tests/python/test_dtypes.py. */
#include "support/values.h"

#include <string.h>

Test(dtypes, each_name_and_number_leads_back_to_its_dtype)
{
    for (int number = 1; number < tinfer_dtype_count(); number++) {
        tinfer_dtype dtype = (tinfer_dtype)number;

        for (tinfer_naming naming = 0; naming <= TINFER_NAME_NUMPY; naming++) {
            const char *name = tinfer_dtype_name(dtype, naming);

            if (name) {
                cr_expect_eq(tinfer_dtype_from_name(name, naming), dtype, "%s", name);
                cr_expect_eq(tinfer_dtype_parse(name), dtype, "%s", name);
            }
        }
        if (tinfer_dtype_name(dtype, TINFER_NAME_TORCH))
            cr_expect_eq(tinfer_dtype_from_torch(tinfer_dtype_to_torch(dtype)), dtype);
        if (tinfer_dtype_name(dtype, TINFER_NAME_ONNX))
            cr_expect_eq(tinfer_dtype_from_onnx(tinfer_dtype_to_onnx(dtype)), dtype);
    }
}

Test(dtypes, the_usual_names_are_read_in_any_case)
{
    cr_expect_eq(tinfer_dtype_parse("TORCH.Float32"), TINFER_F32);
    cr_expect_eq(tinfer_dtype_parse("torch.long"), TINFER_I64);
    cr_expect_eq(tinfer_dtype_parse("short"), TINFER_I16);
    cr_expect_eq(tinfer_dtype_parse("cdouble"), TINFER_C128);
    cr_expect_eq(tinfer_dtype_parse("BF16"), TINFER_BF16);
    cr_expect_eq(tinfer_dtype_parse(""), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(tinfer_dtype_parse("torch."), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(tinfer_dtype_parse("float3"), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(tinfer_dtype_from_name("float", TINFER_NAME_JIT_SCALAR), TINFER_DTYPE_UNKNOWN);
}

Test(dtypes, a_number_that_is_no_dtype_has_nothing)
{
    const tinfer_dtype strangers[] = {0, (tinfer_dtype)tinfer_dtype_count(), 63, 64, 255};

    for (size_t i = 0; i < sizeof strangers; i++) {
        double number = 7;

        cr_expect_null(tinfer_dtype_name(strangers[i], TINFER_NAME_NOTATION));
        cr_expect_eq(tinfer_dtype_to_torch(strangers[i]), -1);
        cr_expect_eq(tinfer_dtype_to_onnx(strangers[i]), 0);
        cr_expect(!tinfer_dtype_is(strangers[i], TINFER_CLASS_SIGNED));
        cr_expect_eq(tinfer_dtype_get(strangers[i], TINFER_PROPERTY_BITS, &number), TINFER_INVALID);
        cr_expect_eq(number, 7);
        cr_expect_eq(tinfer_promote_types(strangers[i], TINFER_F32), TINFER_DTYPE_UNKNOWN);
        cr_expect(!tinfer_can_cast(TINFER_F32, strangers[i]));
    }
    cr_expect_eq(tinfer_dtype_from_torch(-1), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(tinfer_dtype_from_torch(46), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(tinfer_dtype_from_onnx(0), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(tinfer_dtype_from_onnx(257), TINFER_DTYPE_UNKNOWN);
}

static tinfer_dtype result_type(const char *operands)
{
    tinfer_value list = parsed(operands);

    return tinfer_result_type(list.as.items, list.length, TINFER_F32);
}

Test(dtypes, result_type_takes_lists_and_passes_over_none)
{
    cr_expect_eq(result_type("[[i8[2], u8[2]], None, i64[]]"), TINFER_I16);
    cr_expect_eq(result_type("[b8[2], [1, 2]]"), TINFER_I64);
    cr_expect_eq(result_type("[f16[*], f64[]]"), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(result_type("[None]"), TINFER_DTYPE_UNKNOWN);
    cr_expect_eq(result_type("[f32[2], \"text\"]"), TINFER_DTYPE_UNKNOWN);
}

Test(statuses, each_has_a_name_of_its_own)
{
    for (tinfer_status status = TINFER_OK; status <= TINFER_FAILED; status++)
        for (tinfer_status later = status + 1; later <= TINFER_FAILED + 1; later++)
            cr_expect_str_neq(tinfer_status_name(status), tinfer_status_name(later));
}

Test(statuses, a_long_message_is_cut_short)
{
    tinfer_error error;

    cr_expect_eq(tinfer_error_set(&error, TINFER_FAILED, "%s", repeated("{} ", "x", 1000, "")),
                 TINFER_FAILED);
    cr_expect_eq(error.status, TINFER_FAILED);
    cr_expect_str_eq(message_of(&error), repeated("{} ", "x", sizeof error.text - 4, ""));
    cr_expect_eq(tinfer_error_set(NULL, TINFER_INVALID, "ignored"), TINFER_INVALID);
}

Test(statuses, a_message_is_one_line)
{
    tinfer_error error;

    tinfer_error_set(&error, TINFER_FAILED, "first\nsecond\r\nthird");
    cr_expect_str_eq(message_of(&error), "first second  third");
}
