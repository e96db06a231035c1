#include "fuzz/checks.h"

#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANK = 64, LONGEST_RETRY = 1 << 20 };

static char current_call[4096];

static void print_current_call(void)
{
    fprintf(stderr, "the last call: %s\n", current_call);
}

_Noreturn void report_failure(const char *condition)
{
    fprintf(stderr, "check failed: %s\n", condition);
    print_current_call();
    abort();
}

tinfer_context *new_context(void)
{
    tinfer_context *context = NULL;

    __sanitizer_set_death_callback(print_current_call);
    CHECK(tinfer_context_create("cpu", &context, NULL) == TINFER_OK);
    return context;
}

void check_error(const tinfer_context *context, const tinfer_error *error)
{
    char message[1024];

    CHECK(tinfer_error_format(context, error, message, sizeof message) > 0);
    CHECK(!strchr(message, '\n'));
}

static bool is_extent(tinfer_dim dim)
{
    return dim >= 0 || dim < TINFER_DIM_MIN;
}

static void check_output(const tinfer_op *op, const tinfer_output *output)
{
    const tinfer_tensor *tensor = &output->tensor;
    bool is_shared = output->kind == TINFER_OUTPUT_VIEW || output->kind == TINFER_OUTPUT_ARGUMENT;

    CHECK(output->return_index < tinfer_op_return_count(op) ||
          output->return_index == TINFER_NOT_RETURNED);
    if (output->kind != TINFER_OUTPUT_FRESH && !is_shared)
        return;
    CHECK(!is_shared || tinfer_op_argument(op, output->argument).flags & TINFER_PARAMETER_TENSOR);
    CHECK(tensor->rank >= TINFER_RANK_UNKNOWN && tensor->rank <= MAX_RANK);
    CHECK(is_extent(tensor->offset) && is_extent(tensor->storage_bytes));
    CHECK(tensor->strides || tensor->rank <= 0 || tensor->flags & TINFER_TENSOR_STRIDES_UNKNOWN);
    for (int i = 0; i < tensor->rank; i++)
        CHECK(is_extent(tensor->sizes[i]) && (!tensor->strides || is_extent(tensor->strides[i])));
}

static void check_result(const tinfer_context *context, const tinfer_op *op, tinfer_status status,
                         const tinfer_result *result)
{
    char line[256];

    if (status != TINFER_OK)
        check_error(context, &result->error);
    for (size_t i = 0; i < result->count; i++)
        check_output(op, &result->outputs[i]);
    tinfer_result_format(context, op, result, line, sizeof line);
}

/* The memory is on the heap, and just as large as the library is told, so that ASan guards it. */
static tinfer_status infer_with(size_t *bytes, tinfer_context *context, const tinfer_op *op,
                                const tinfer_value *args, size_t count)
{
    void *memory = malloc(*bytes);
    tinfer_result result;

    tinfer_result_init(&result, memory, *bytes);

    tinfer_status status = tinfer_infer(context, op, args, count, &result);
    check_result(context, op, status, &result);
    *bytes = result.needed;
    free(memory);
    return status;
}

void check_call(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                size_t count)
{
    size_t length = tinfer_call_format(context, op, args, count, current_call, sizeof current_call);
    size_t bytes = length % 8 ? TINFER_RESULT_BYTES : length * 3;
    size_t assumed = tinfer_assumption_count(context);
    tinfer_status status = infer_with(&bytes, context, op, args, count);

    if (status == TINFER_BUFFER_TOO_SMALL && bytes <= LONGEST_RETRY) {
        status = infer_with(&bytes, context, op, args, count);
        CHECK(status != TINFER_BUFFER_TOO_SMALL);
    }

    /* Answers are comparable only under the same assumptions. */
    tinfer_assumptions_keep(context, assumed);

    tinfer_dtype *dtypes = malloc(tinfer_op_return_count(op));
    tinfer_error error;
    if (tinfer_infer_dtypes(context, op, args, count, dtypes, &error) != TINFER_OK) {
        check_error(context, &error);
        CHECK(status != TINFER_OK);
    }
    free(dtypes);
}
