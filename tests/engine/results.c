/* What a result holds beyond what the notation shows. */
#include "support/expect.h"

#include <stdlib.h>
#include <string.h>

static char memory[TINFER_RESULT_BYTES];
static tinfer_result result;
static const tinfer_op *op;
static tinfer_value *parsed;

static void forget_call(void)
{
    tinfer_value_free(parsed);
}

TestSuite(results, .fini = forget_call);

static tinfer_value *args_of(const char *call)
{
    forget_call();
    cr_assert_eq(tinfer_call_parse(NULL, call, strlen(call), &op, &parsed, NULL), TINFER_OK);
    return (tinfer_value *)parsed->as.items;
}

static tinfer_tensor *tensor_of(tinfer_value value)
{
    return (tinfer_tensor *)value.as.tensor;
}

static tinfer_status infer_in(tinfer_context *context)
{
    tinfer_result_init(&result, memory, sizeof memory);
    return tinfer_infer(context, op, parsed->as.items, parsed->length, &result);
}

static const tinfer_output *first_output(void)
{
    cr_assert_eq(infer_in(NULL), TINFER_OK);
    cr_expect_eq(result.source, TINFER_SOURCE_RULE);
    return result.outputs;
}

Test(results, a_fresh_output_has_its_storage_bytes)
{
    args_of("add.Tensor(i32[2,3], f64[3])");
    cr_expect_eq(first_output()->kind, TINFER_OUTPUT_FRESH);
    cr_expect_eq(first_output()->tensor.storage_bytes, 48);
    args_of("max.dim(f16[4,5], 1)");
    cr_expect_eq(first_output()[0].tensor.storage_bytes, 8);
    cr_expect_eq(first_output()[1].tensor.storage_bytes, 32);
    cr_expect_eq(first_output()[1].return_index, 1);
    args_of("empty_strided([2, 3], [10, 2])");
    cr_expect_eq(first_output()->tensor.storage_bytes, 60);
}

Test(results, a_view_names_its_base_and_keeps_its_storage)
{
    tinfer_tensor *base = tensor_of(args_of("t(f32[2,3])")[0]);

    base->storage = memory;
    base->storage_bytes = 400;
    cr_expect_eq(first_output()->kind, TINFER_OUTPUT_VIEW);
    cr_expect_eq(first_output()->tensor.storage, memory);
    cr_expect_eq(first_output()->tensor.storage_bytes, 400);
}

Test(results, a_written_argument_comes_back_with_the_storage_that_it_needs)
{
    args_of("add.out(f32[2,3], f32[3], out=f32[0])");
    cr_expect_eq(first_output()->kind, TINFER_OUTPUT_ARGUMENT);
    cr_expect_eq(first_output()->argument, 3);
    cr_expect_eq(first_output()->tensor.storage_bytes, 24);
    args_of("mul_.Tensor(f32[2,3][1,4]+2, f32[3])");
    cr_expect_eq(first_output()->kind, TINFER_OUTPUT_ARGUMENT);
    cr_expect_eq(first_output()->tensor.storage_bytes, 48);
}

Test(results, outputs_go_to_the_device_of_the_tensors_or_the_chosen_one)
{
    const tinfer_device other = {.type = 20, .index_plus_one = 1};

    tensor_of(args_of("add.Tensor(f32[], f32[3])")[1])->device = other;
    cr_expect_eq(first_output()->tensor.device.type, other.type);
    args_of("zeros([2], device=cpu)")[3] = tinfer_device_value(other);
    cr_expect_eq(first_output()->tensor.device.type, other.type);
    tensor_of(args_of("zeros_like(f32[2], device=cpu)")[0])->device = other;
    cr_expect_eq(first_output()->tensor.device.type, 0);
}

static size_t outputs_at_second_try(const char *call)
{
    const tinfer_value *args = args_of(call);
    char *enough;

    tinfer_result_init(&result, memory, 256);
    cr_assert_eq(tinfer_infer(NULL, op, args, parsed->length, &result), TINFER_BUFFER_TOO_SMALL);
    enough = malloc(result.needed + 1);
    tinfer_result_init(&result, enough + 1, result.needed);
    cr_expect_eq(tinfer_infer(NULL, op, args, parsed->length, &result), TINFER_OK);
    free(enough);
    return result.count;
}

Test(results, too_small_a_buffer_tells_the_size_that_serves)
{
    cr_expect_eq(outputs_at_second_try("unbind.int(f32[1000,3])"), 1000);
    cr_expect_eq(outputs_at_second_try("onnx::SplitToSequence(f32[63,2], i64[]{2})"), 1);
}

Test(results, the_size_that_is_asked_for_also_serves_to_decline)
{
    const char *call =
        "einsum('ai,bmj,cj->abc', [f32[n+2305843009213693952,5], f32[3,4,4], f32[0,6]])";
    tinfer_context *context;

    cr_assert_eq(tinfer_context_create("cpu", &context, NULL), TINFER_OK);
    cr_assert_eq(tinfer_call_parse(context, call, strlen(call), &op, &parsed, NULL), TINFER_OK);
    tinfer_result_init(&result, memory, 200);
    cr_assert_eq(tinfer_infer(context, op, parsed->as.items, parsed->length, &result),
                 TINFER_BUFFER_TOO_SMALL);
    tinfer_result_init(&result, memory, result.needed);
    cr_expect_eq(tinfer_infer(context, op, parsed->as.items, parsed->length, &result),
                 TINFER_NO_RULE);
    tinfer_context_free(context);
}

Test(results, every_buffer_size_gives_the_answer_or_asks_for_more)
{
    const tinfer_value *args = args_of("linear(f32[2,3,4][1,8,2], f32[5,4], f32[5])");
    tinfer_status status = TINFER_BUFFER_TOO_SMALL;

    for (size_t size = 1; size < TINFER_RESULT_BYTES && status != TINFER_OK; size += 7) {
        char *exact = malloc(size);

        tinfer_result_init(&result, exact, size);
        status = tinfer_infer(NULL, op, args, parsed->length, &result);
        cr_assert(status == TINFER_OK ||
                  (status == TINFER_BUFFER_TOO_SMALL && result.needed > size));
        free(exact);
    }
    cr_expect_eq(status, TINFER_OK);
}

Test(results, defaults_and_strides_may_be_left_out)
{
    const tinfer_value *args = args_of("add.Tensor(i32[2,3], f32[3])");

    tensor_of(args[0])->strides = NULL;
    tinfer_result_init(&result, memory, sizeof memory);
    cr_assert_eq(tinfer_infer(NULL, op, args, 2, &result), TINFER_OK);
    cr_expect_eq(result.outputs->tensor.strides[0], 3);
    cr_expect_eq(tinfer_infer(NULL, op, args, 1, &result), TINFER_INVALID);
}

Test(results, a_failed_lookup_is_an_error_and_no_crash)
{
    const tinfer_value *args = args_of("neg(f32[2])");
    tinfer_dtype dtype;

    cr_assert_eq(infer_in(NULL), TINFER_OK);
    op = tinfer_op_find(NULL, "aten", "add", NULL, 0);
    cr_expect_eq(tinfer_infer(NULL, op, args, 1, &result), TINFER_INVALID);
    cr_expect_eq(result.count, 0);
    cr_expect_eq(tinfer_infer_dtypes(NULL, op, args, 1, &dtype, NULL), TINFER_INVALID);
}

Test(results, a_missing_kernel_may_be_assumed)
{
    tinfer_context *context;

    cr_assert_eq(tinfer_context_create("cpu", &context, NULL), TINFER_OK);
    args_of("gelu(i32[4])");
    cr_expect_eq(infer_in(context), TINFER_NO_KERNEL);
    tinfer_context_assume_kernels(context, true);
    cr_expect_eq(infer_in(context), TINFER_OK);
    cr_expect_eq(result.outputs->tensor.sizes[0], 4);
    tinfer_context_free(context);
}

Test(results, the_dtype_alone_needs_no_shapes_that_fit)
{
    const tinfer_value *args = args_of("max.dim(f16[4,5], 7)");
    tinfer_dtype dtypes[2];
    tinfer_error error;

    cr_assert_eq(tinfer_infer_dtypes(NULL, op, args, parsed->length, dtypes, NULL), TINFER_OK);
    cr_expect(dtypes[0] == TINFER_F16 && dtypes[1] == TINFER_I64);
    args = args_of("_foreach_sin([i32[2], f32[3]])");
    cr_assert_eq(tinfer_infer_dtypes(NULL, op, args, parsed->length, dtypes, NULL), TINFER_OK);
    cr_expect_eq(dtypes[0], TINFER_F32);
    args = args_of("mm(f32[2,3], f64[3,4])");
    cr_expect_eq(tinfer_infer_dtypes(NULL, op, args, 2, dtypes, &error), TINFER_INVALID);
    cr_expect_eq(error.op, op);
}

/* The sum is f32 if the rank turns out to be 0, and else f64. */
Test(results, the_dtype_alone_is_not_guessed_from_an_unknown_rank)
{
    const tinfer_value *args = args_of("add.Tensor(f32[2], f64[*])");
    tinfer_dtype dtype;

    cr_expect_eq(tinfer_infer_dtypes(NULL, op, args, parsed->length, &dtype, NULL), TINFER_NO_RULE);
}

Test(results, malformed_descriptors_are_refused)
{
    tinfer_tensor *given = tensor_of(args_of("relu(f32[2,3])")[0]), good = *given;

    given->sizes = NULL;
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
    *given = good, given->dtype = 200;
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
    *given = good, given->offset = -1;
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
    *given = good, given->rank = -5;
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
    *given = good, given->sizes = (const tinfer_dim[]){-2, -3};
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
}

Test(results, sizes_past_the_fast_path_get_the_same_answers)
{
    expect("add.Tensor(f32[65536,65536], f32[65536])", "f32[65536,65536]");
    expect("t(f32[3,1073741824])", "f32[1073741824,3][1,1073741824]@self");
    expect_error("add.Tensor(f32[4294967296,1], f32[4294967296])", "overflows");
    expect_error("_to_copy(b8[2305843009213693952], dtype=f64)", "overflows");
}

Test(results, an_error_names_the_operator_the_argument_and_both_numbers)
{
    expect("mm(f32[2,3], f32[4,5])", "error: aten::mm: expected size 4 of mat2 at dim 0 to match "
                                     "size 3 of self at dim 1");
}

Test(results, the_tensor_that_describes_a_storage_is_read_as_any_other)
{
    tinfer_tensor *source = tensor_of(args_of("set.source_Storage(f32[2], f64[3])")[1]);

    source->strides = NULL;
    cr_expect_eq(first_output()->tensor.sizes[0], 6);
    source->sizes = NULL;
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
}

/* x[1:] += x[:-1], and its neighbours that the kernel accepts. */
Test(results, a_write_may_not_overlap_an_input_in_part)
{
    tinfer_value *args = args_of("add_.Tensor(f32[4]+1, f32[4])");
    tinfer_tensor *self = tensor_of(args[0]), *other = tensor_of(args[1]);

    cr_expect_eq(infer_in(NULL), TINFER_OK);
    self->storage = other->storage = memory;
    cr_expect_eq(infer_in(NULL), TINFER_INVALID);
    other->offset = 1;
    cr_expect_eq(infer_in(NULL), TINFER_OK);
    other->offset = 5;
    cr_expect_eq(infer_in(NULL), TINFER_OK);
}

Test(results, the_tags_that_repeat_the_schema_are_told)
{
    const tinfer_op *plain = tinfer_op_find(NULL, "aten", "add", "Tensor", 0),
                    *in_place = tinfer_op_find(NULL, "aten", "add_", "Tensor", 0),
                    *out = tinfer_op_find(NULL, "aten", "add", "out", 0);

    cr_expect(tinfer_op_has_tag(in_place, "inplace") && !tinfer_op_has_tag(in_place, "out"));
    cr_expect(tinfer_op_has_tag(out, "out") && !tinfer_op_has_tag(out, "inplace"));
    cr_expect(!tinfer_op_has_tag(plain, "out") && !tinfer_op_has_tag(plain, "inplace"));
}
