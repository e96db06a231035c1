#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void expect_read_as(const char *typed, const char *canonical)
{
    cr_expect_str_eq(written(parsed(typed)), canonical, "%s gives %s", typed,
                     written(parsed(typed)));
    cr_expect_str_eq(written(parsed(canonical)), canonical);
}

static void expect_refusal(const char *typed, const char *words)
{
    tinfer_value *value = NULL;
    tinfer_error error;

    cr_assert_neq(tinfer_value_parse(test_context(), typed, strlen(typed), &value, &error),
                  TINFER_OK, "%s", typed);
    cr_expect_null(value);
    cr_expect(strstr(message_of(&error), words), "%s: %s", typed, message_of(&error));
}

Test(notation, tensors)
{
    expect_read_as(" f32 [ 2 , 3 , ] ", "f32[2,3]");
    expect_read_as("f32[2, 3][3, 1]cpu", "f32[2,3]");
    expect_read_as("f32[2, 3][3, 1]cuda:0", "f32[2,3]cuda:0");
    expect_read_as("f32[3,2] [1,3] + 4", "f32[3,2][1,3]+4");
    expect_read_as("f32[2]+0", "f32[2]");
    expect_read_as("f32[2,0,3][3,3,1]", "f32[2,0,3]");
    expect_read_as("f32[2,0,3][0,3,1]", "f32[2,0,3][0,3,1]");
    expect_read_as("torch.float32[]", "f32[]");
    expect_read_as("Float[1]", "f32[1]");
    expect_read_as("LONG[1]", "i64[1]");
    expect_read_as("float8_e4m3fn[1]", "f8e4m3fn[1]");
    expect_read_as("i64[ ? , 2 ]+?", "i64[?,2]+?");
    expect_read_as("b8[ * ]", "b8[*]");
    expect_read_as("?[ * ]", "?[*]");
    expect_read_as("i64[2] {3, -1}", "i64[2]{3,-1}");
    expect_read_as("f32[]{ .5 }", "f32[]{0.5}");
}

Test(notation, a_tensor_is_read_into_its_fields)
{
    const tinfer_tensor *tensor = parsed("bf16[3,2][1,3]+4cuda:1").as.tensor;

    cr_expect(tensor->dtype == TINFER_BF16 && tensor->rank == 2 && tensor->offset == 4);
    cr_expect_arr_eq(tensor->sizes, ((tinfer_dim[]){3, 2}), 2 * sizeof(tinfer_dim));
    cr_expect_arr_eq(tensor->strides, ((tinfer_dim[]){1, 3}), 2 * sizeof(tinfer_dim));
    cr_expect(tensor->device.type == 1 && tensor->device.index_plus_one == 2);
}

Test(notation, words)
{
    expect_read_as("none", "None");
    expect_read_as("true", "True");
    expect_read_as("FALSE", "False");
    expect_read_as("torch.half", "f16");
    expect_read_as("CPU", "cpu");
    expect_read_as("cuda : 1", "cuda:1");
    expect_read_as("torch.strided", "strided");
    expect_read_as("torch.contiguous_format", "contiguous_format");
    expect_read_as("Preserve_Format", "preserve_format");
    expect_read_as("torch.channels_last", "channels_last");
    expect_read_as("torch.channels_last_3d", "channels_last_3d");
}

/* The written side is Python's repr. */
Test(notation, numbers)
{
    expect_read_as("+3", "3");
    expect_read_as("- 3", "-3");
    expect_read_as("-9223372036854775808", "-9223372036854775808");
    expect_read_as("9223372036854775807", "9223372036854775807");
    expect_read_as("2.50", "2.5");
    expect_read_as("2.", "2.0");
    expect_read_as("-.0", "-0.0");
    expect_read_as("0.0001", "0.0001");
    expect_read_as("0.00001", "1e-05");
    expect_read_as("1E15", "1000000000000000.0");
    expect_read_as("1e16", "1e+16");
    expect_read_as("0.30000000000000004", "0.30000000000000004");
    expect_read_as("4.9406564584124654e-324", "5e-324");
    expect_read_as("1.7976931348623157e308", "1.7976931348623157e+308");
    expect_read_as("1e999999999999999999", "inf");
    expect_read_as("1e-999999999999999999", "0.0");
    expect_read_as("-Infinity", "-inf");
    expect_read_as("NaN", "nan");
    expect_read_as("(1+2j)", "1.0+2.0j");
    expect_read_as("1.5 - 2e-7J", "1.5-2e-07j");
    expect_read_as("2j", "0.0+2.0j");
    expect_read_as("inf+nanj", "inf+nanj");
}

Test(notation, the_last_of_very_many_digits_decides_a_tie)
{
    expect_read_as(repeated("9007199254740993.", "0", 2000, ""), "9007199254740992.0");
    expect_read_as(repeated("9007199254740993.", "0", 2000, "1"), "9007199254740994.0");
}

Test(notation, any_double_reads_back_bit_for_bit)
{
    uint64_t bits = 1;

    for (int i = 0; i < 2000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;

        tinfer_value number = {TINFER_DOUBLE, 0, {(int64_t)bits}};
        const char *text = written(number);
        if (!isnan(number.as.real) &&
            (!tinfer_value_equal(parsed(text), number) || strtod(text, NULL) != number.as.real))
            cr_assert_fail("%a is written as %s", number.as.real, text);
    }
}

Test(notation, strings)
{
    expect_read_as("'floor'", "\"floor\"");
    expect_read_as("'say \"it\\'s\"'", "\"say \\\"it's\\\"\"");
    expect_read_as("\"a # b, c)\"", "\"a # b, c)\"");
    expect_read_as("\"\\u0041\\/\\\\\\b\\f\\n\\r\\t\\u0000\"", "\"A/\\\\\\b\\f\\n\\r\\t\\u0000\"");
    expect_read_as("\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\"", "\"\\u00e9\\u20ac\\ud83d\\ude00\"");
    expect_read_as("\"\xff \xc3 \xc0\x80\"", "\"\\ufffd \\ufffd \\ufffd\\ufffd\"");
}

Test(notation, lists)
{
    expect_read_as("(1, 2)", "[1, 2]");
    expect_read_as("(2,)", "[2]");
    expect_read_as("(2)", "[2]");
    expect_read_as("( )", "[]");
    expect_read_as("[ 1,2, ]", "[1, 2]");
    expect_read_as("[f32[2],none,[1.5,true]]", "[f32[2], None, [1.5, True]]");
    expect_read_as(repeated("[", "7,", 5000, "]"), repeated("[7", ", 7", 4999, "]"));
    cr_expect_eq(parsed("[1, 2]").tag, TINFER_INT_LIST);
    cr_expect_eq(parsed("[1, True]").tag, TINFER_LIST);
}

Test(notation, a_symbol_with_the_name_of_a_constant_reads_back)
{
    expect_read_as("--U3", "0+U3");
    expect_read_as("[--half, u1, --cpu, --inf, half+1]", "[0+half, u1, 0+cpu, 0+inf, half+1]");
}

Test(notation, a_refusal_names_the_column_and_the_cause)
{
    expect_refusal("", "column 1: expected a value, but the text ends");
    expect_refusal("f33[2]", "column 1: 'f33' is not a dtype");
    expect_refusal("f32[2,3", "column 8: expected ',' or ']', but the text ends");
    expect_refusal("f32[2 3]", "column 7: expected ',' or ']', got '3]'");
    expect_refusal("f32[-2]", "column 5: a tensor's size cannot be negative");
    expect_refusal("f32[-m-n]", "size cannot be negative");
    expect_refusal("f32[2][-1]", "stride cannot be negative");
    expect_refusal("f32[2,3][1]", "a tensor of rank 2 needs as many strides, not 1");
    expect_refusal("f32[*][1]", "unknown rank cannot have strides");
    expect_refusal("f32[2]@self", "only a result can share storage");
    expect_refusal("f32[2]gpu", "a device after the tensor");
    expect_refusal("f32[2]{1}", "do not make 1 elements");
    expect_refusal("f32[1]{None}", "contents must be numbers");
    expect_refusal("cuda:128", "index is at most 127");
    expect_refusal("torch.nothing", "expected a dtype, a layout or a memory format");
    expect_refusal("9223372036854775808", "does not fit in 64 bits");
    expect_refusal("\"open", "no closing quote");
    expect_refusal("\"\\q\"", "one of JSON's escapes");
    expect_refusal("\"\\u12\"", "four hexadecimal digits");
    expect_refusal("\"\\ud83d\"", "half of a surrogate pair");
    expect_refusal("[1,,2]", "column 4: expected a value");
    expect_refusal("1 2", "expected nothing more");
    expect_refusal("\xe2\x80\x9c", "got the byte 0xe2");
}

Test(notation, the_text_needs_no_terminator)
{
    const char whole[] = "[f32[2,3][1,2]+4, \"a\\u00e9\", 1.5e-3+2j, cuda:1, -inf]";

    for (size_t length = 1; length < sizeof whole; length++) {
        char *exact = memcpy(malloc(length), whole, length);
        tinfer_value *value = NULL;

        cr_expect_eq(tinfer_value_parse(test_context(), exact, length, &value, NULL),
                     length == strlen(whole) ? TINFER_OK : TINFER_INVALID, "%zu", length);
        tinfer_value_free(value);
        free(exact);
    }
}
