#include "memory/allocations.h"

#include <stdio.h>
#include <string.h>

Test(memory, a_rules_answer_allocates_nothing)
{
    const char *const calls[] = {"add.Tensor(i32[2,3], f32[3])",
                                 "add.Tensor(f32[0,3], 2)",
                                 "add.out(f32[2], f32[2], out=f32[0])",
                                 "mm(f32[2,3], f32[4,5])",
                                 "cat([f32[2,3], f32[4,3]])",
                                 "split.Tensor(f32[40], 2)",
                                 "nonzero(b8[4,5])",
                                 "_foreach_add.List([f32[2], f32[3]], [f32[2], f32[3]])",
                                 "conv2d(f32[1,3,8,8], f32[4,3,3,3])"};

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const tinfer_op *op = NULL;
        tinfer_value *args = NULL;
        tinfer_result result;
        tinfer_dtype dtype;
        char memory[TINFER_RESULT_BYTES], message[200];

        cr_assert_eq(tinfer_call_parse(NULL, calls[i], strlen(calls[i]), &op, &args, NULL),
                     TINFER_OK);

        size_t before = allocations_so_far();
        tinfer_result_init(&result, memory, sizeof memory);
        tinfer_status status = tinfer_infer(NULL, op, args->as.items, args->length, &result);
        if (status == TINFER_INVALID)
            tinfer_error_format(NULL, &result.error, message, sizeof message);
        tinfer_infer_dtypes(NULL, op, args->as.items, args->length, &dtype, NULL);

        size_t made = allocations_so_far() - before;
        cr_expect(before > 0 && made == 0, "%s", calls[i]);
        cr_expect(status != TINFER_NO_RULE && result.source == TINFER_SOURCE_RULE, "%s", calls[i]);
        tinfer_value_free(args);
    }
}

static const char *source;

static tinfer_status answer_source(void)
{
    tinfer_context *context = NULL;
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;
    tinfer_result result;
    char memory[TINFER_RESULT_BYTES];
    tinfer_status status = tinfer_context_create("cpu", &context, NULL);

    tinfer_result_init(&result, memory, sizeof memory);
    if (status == TINFER_OK)
        status = tinfer_call_parse(context, source, strlen(source), &op, &args, NULL);
    if (status == TINFER_OK)
        status = tinfer_infer(context, op, args->as.items, args->length, &result);
    tinfer_value_free(args);
    tinfer_context_free(context);
    return status == TINFER_BUFFER_TOO_SMALL && result.needed > sizeof memory ? TINFER_OK : status;
}

Test(memory, reading_a_long_call)
{
    source = repeated("cat([", "f32[2,3], f32[1,3][1,1]{1,2,3j}, ", 1000, "])");
    fail_each_allocation(answer_source);
}

Test(memory, measuring_a_long_result)
{
    source = "unbind.int(f32[1000,2])";
    fail_each_allocation(answer_source);
}

Test(memory, symbolic_sizes)
{
    source = "conv2d(f32[batch,3,2*height+1,min(width,64)], f32[8,channels,3,3], None, 2)";
    fail_each_allocation(answer_source);
    source = "view(f32[batch,seq,heads*16], [batch,-1,4,max(seq,past)//2])";
    fail_each_allocation(answer_source);
}

/* Enough of them for the hash table to grow. */
static tinfer_status register_operators(void)
{
    tinfer_context *context = NULL;
    tinfer_op_rules rules = {.dtype = "x", .shape = "reduce_dims(x, [0, 1], keep)"};
    tinfer_status status = tinfer_context_create("cpu", &context, NULL);

    for (int i = 0; i < 250 && status == TINFER_OK; i++) {
        char schema[80];

        snprintf(schema, sizeof schema, "my::f%d(Tensor x, bool keep=False) -> Tensor", i);
        status = tinfer_context_register(context, i ? schema : source, &rules, NULL, NULL);
    }
    tinfer_context_free(context);
    return status;
}

Test(memory, registering_operators)
{
    source = repeated("my::f(Tensor x, bool keep, int[] list=[", "1, ", 10000, "]) -> Tensor");
    fail_each_allocation(register_operators);
}
