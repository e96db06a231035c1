#include "support/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No two of these are equal. */
static const char *const samples[] = {"None",
                                      "True",
                                      "False",
                                      "0",
                                      "1",
                                      "0.0",
                                      "-0.0",
                                      "1.0",
                                      "nan",
                                      "1.0+0.0j",
                                      "1.0+2.0j",
                                      "\"\"",
                                      "\"floor\"",
                                      "\"a string past eight bytes\"",
                                      "u8",
                                      "f32",
                                      "cpu",
                                      "cuda",
                                      "cuda:0",
                                      "strided",
                                      "sparse_coo",
                                      "contiguous_format",
                                      "preserve_format",
                                      "Generator",
                                      "[]",
                                      "[1]",
                                      "[1, 2]",
                                      "[2, 1]",
                                      "[1.0]",
                                      "[[1], [2]]",
                                      "[f32[2], None]",
                                      "f32[]",
                                      "f32[*]",
                                      "f32[2,3]",
                                      "f64[2,3]",
                                      "f32[3,2]",
                                      "f32[2,3][1,2]",
                                      "f32[2,3]+1",
                                      "f32[?,3]",
                                      "i64[2]{4,5}",
                                      "i64[2]{4,6}"};
enum { SAMPLE_COUNT = sizeof samples / sizeof *samples };

Test(values, a_value_takes_16_bytes_and_zeros_are_none)
{
    cr_expect_eq(sizeof(tinfer_value), 16);
    cr_expect(tinfer_value_equal((tinfer_value){0}, tinfer_none()));
}

Test(values, only_the_same_values_are_equal_and_hash_alike)
{
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        for (int j = 0; j < SAMPLE_COUNT; j++) {
            tinfer_value left = parsed(samples[i]), right = parsed(samples[j]);

            if (tinfer_value_equal(left, right) != (i == j) ||
                (tinfer_value_hash(left) == tinfer_value_hash(right)) != (i == j))
                cr_expect_fail("%s and %s", samples[i], samples[j]);
        }
    }
}

Test(values, a_copy_outlives_its_original)
{
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        tinfer_value *first = tinfer_value_copy(parsed(samples[i]));
        tinfer_value *second = tinfer_value_copy(*first);

        tinfer_value_free(first);
        cr_expect_str_eq(written(*second), samples[i]);
        tinfer_value_free(second);
    }
    tinfer_value_free(NULL);
}

Test(values, a_copy_shares_no_memory_but_keeps_identities)
{
    tinfer_dim sizes[] = {2, 3};
    char mode[] = "floor";
    int storage = 0, generator = 0;
    tinfer_tensor tensor = {.dtype = TINFER_F32, .rank = 2, .sizes = sizes, .storage = &storage};
    tinfer_value items[] = {tinfer_tensor_value(&tensor), tinfer_string(mode, 5),
                            tinfer_int_list(sizes, 2), tinfer_generator(&generator)};
    tinfer_value *copy = tinfer_value_copy(tinfer_tuple(items, 4));

    sizes[0] = 7;
    mode[0] = 'X';
    tensor.dtype = TINFER_I8;
    cr_expect_str_eq(written(*copy), "(f32[2,3], \"floor\", [2, 3], Generator)");
    cr_expect_eq(copy->as.items[0].as.tensor->storage, &storage);
    cr_expect_eq(copy->as.items[3].as.generator, &generator);
    tinfer_value_free(copy);
}

Test(values, null_strides_equal_the_contiguous_ones)
{
    tinfer_tensor implied = {.dtype = TINFER_F32, .rank = 3, .sizes = (tinfer_dim[]){2, 0, 3}};
    tinfer_value given = parsed("f32[2,0,3][3,3,1]");

    cr_expect(tinfer_value_equal(tinfer_tensor_value(&implied), given));
    cr_expect_eq(tinfer_value_hash(tinfer_tensor_value(&implied)), tinfer_value_hash(given));
}

Test(values, accessors_check_the_tag_and_never_convert)
{
    int64_t integer = 7;
    double real = 7;
    bool truth = false;
    tinfer_complex number = {0, 0};
    const int64_t *integers = NULL;

    cr_expect(!tinfer_get_int(tinfer_double(1), &integer));
    cr_expect(!tinfer_get_int(tinfer_bool(true), &integer));
    cr_expect(!tinfer_get_int(tinfer_symint(1), &integer));
    cr_expect(!tinfer_get_double(tinfer_int(1), &real));
    cr_expect(!tinfer_get_bool(tinfer_int(1), &truth));
    cr_expect(!tinfer_get_int_list(parsed("[1.5]"), &integers));
    cr_expect(integer == 7 && real == 7 && !truth && !integers);

    cr_expect(tinfer_get_int(tinfer_int(INT64_MIN), &integer) && integer == INT64_MIN);
    cr_expect(tinfer_get_double(tinfer_double(NAN), &real) && isnan(real));
    cr_expect(tinfer_get_bool(tinfer_bool(true), &truth) && truth);
    cr_expect(tinfer_get_complex(parsed("1-2j"), &number) && number.real == 1 && number.imag == -2);
    cr_expect(tinfer_get_int_list(parsed("(4, 5)"), &integers) && integers[1] == 5);
}

Test(values, a_value_has_a_dtype_or_gets_the_one_given)
{
    cr_expect_eq(tinfer_value_dtype(parsed("bf16[2]"), TINFER_U8), TINFER_BF16);
    cr_expect_eq(tinfer_value_dtype(parsed("i16"), TINFER_U8), TINFER_I16);
    cr_expect_eq(tinfer_value_dtype(parsed("True"), TINFER_U8), TINFER_B8);
    cr_expect_eq(tinfer_value_dtype(parsed("3"), TINFER_U8), TINFER_I64);
    cr_expect_eq(tinfer_value_dtype(parsed("3.0"), TINFER_U8), TINFER_F32);
    cr_expect_eq(tinfer_value_dtype(parsed("3j"), TINFER_U8), TINFER_C64);
    cr_expect_eq(tinfer_value_dtype(parsed("None"), TINFER_U8), TINFER_U8);
}

Test(values, formatting_follows_snprintf)
{
    const char whole[] = "[f32[2,3][1,2]+4, \"text\", -1.5]";

    for (size_t capacity = 1; capacity <= sizeof whole; capacity++) {
        char *buffer = malloc(capacity);

        cr_expect_eq(tinfer_value_format(NULL, parsed(whole), buffer, capacity), strlen(whole));
        cr_expect(strlen(buffer) == capacity - 1 && !strncmp(buffer, whole, capacity - 1));
        free(buffer);
    }
}

Test(values, what_no_release_defines_is_written_as_a_question_mark)
{
    tinfer_value loop = {TINFER_LIST, 1, {0}};

    loop.as.items = &loop;
    cr_expect_str_eq(written((tinfer_value){99, 0, {0}}), "?");
    cr_expect_str_eq(written(tinfer_dtype_value(200)), "?");
    cr_expect_str_eq(written(tinfer_device_value((tinfer_device){200, 0})), "?");
    cr_expect(strstr(written(loop), "[...]"));
}
