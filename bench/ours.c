#include "ours.h"

#include <stdlib.h>
#include <tinfer/lazy.h>

enum { RESULT_BYTES = 16 * TINFER_RESULT_BYTES };

tinfer_status status_of(call made)
{
    char memory[RESULT_BYTES];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);
    return tinfer_infer(NULL, made.op, made.args, made.count, &result);
}

static tinfer_context *new_context(void)
{
    tinfer_context *context;

    if (tinfer_context_create("cpu", &context, NULL) != TINFER_OK)
        give_up("cannot make a context");
    return context;
}

static void run_full_answers(const contender *self, long repeats)
{
    const call *first = self->calls.items, *end = first + self->calls.count;
    tinfer_context *context = new_context();
    char memory[RESULT_BYTES];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);
    while (repeats--)
        for (const call *made = first; made < end; made++)
            tinfer_infer(context, made->op, made->args, made->count, &result);
    tinfer_context_free(context);
}

static void run_dtypes_alone(const contender *self, long repeats)
{
    const call *first = self->calls.items, *end = first + self->calls.count;
    tinfer_context *context = new_context();
    tinfer_dtype dtypes[64];

    while (repeats--)
        for (const call *made = first; made < end; made++)
            tinfer_infer_dtypes(context, made->op, made->args, made->count, dtypes, NULL);
    tinfer_context_free(context);
}

contender full_answers(call_list calls)
{
    return (contender){"tinfer", run_full_answers, calls, NULL};
}

contender dtypes_alone(call_list calls)
{
    return (contender){"dtype", run_dtypes_alone, calls, NULL};
}

static void release_nothing(void *user, void *buffer)
{
    (void)user, (void)buffer;
}

static tinfer_status run_nothing(void *user, const tinfer_step *step, tinfer_error *error)
{
    (void)user, (void)step;
    return tinfer_error_set(error, TINFER_FAILED, "no result is asked for, so none should run");
}

typedef struct lazy_call {
    tinfer_trace *trace;
    tinfer_value *args;
} lazy_call;

static void make_lazy(tinfer_trace *trace, tinfer_value *values, size_t count)
{
    for (tinfer_value *value = values; value < values + count; value++) {
        tinfer_lazy *lazy;

        if (value->tag == TINFER_LIST || value->tag == TINFER_TUPLE)
            make_lazy(trace, (tinfer_value *)value->as.items, value->length);
        if (value->tag != TINFER_TENSOR)
            continue;
        if (tinfer_lazy_create(trace, value->as.tensor, trace, &lazy, NULL) != TINFER_OK)
            give_up("cannot make a lazy tensor");
        *value = tinfer_tensor_value(tinfer_lazy_tensor(lazy));
    }
}

static void run_lazy_recording(const contender *self, long repeats)
{
    const lazy_call *lazy = self->state;
    const call *made = self->calls.items;

    while (repeats--) {
        tinfer_lazy *outputs[4];
        size_t count = 4;

        if (tinfer_lazy_apply(lazy->trace, made->op, lazy->args->as.items, made->count, outputs,
                              &count, NULL) != TINFER_OK)
            give_up("cannot record %s", tinfer_op_name(made->op));
        while (count--)
            tinfer_lazy_release(outputs[count]);
    }
}

contender lazy_recording(call_list one)
{
    static const tinfer_executor executor = {run_nothing, release_nothing, NULL};
    lazy_call *lazy = malloc(sizeof *lazy);

    if (!lazy || tinfer_trace_create(NULL, &executor, &lazy->trace) != TINFER_OK ||
        !(lazy->args = tinfer_value_copy(tinfer_tuple(one.items->args, one.items->count))))
        give_up("out of memory");
    make_lazy(lazy->trace, lazy->args, 1);
    return (contender){"lazy_record", run_lazy_recording, one, lazy};
}
