#include "recording.h"

#include <tinfer/lazy.h>

enum { MOST_OUTPUTS = 8 };

typedef struct recorder {
    tinfer_trace *trace;
    tinfer_lazy **outputs;
} recorder;

static void release_nothing(void *user, void *buffer)
{
    (void)user, (void)buffer;
}

static tinfer_status run_nothing(void *user, const tinfer_step *step, tinfer_error *error)
{
    (void)user, (void)step, (void)error;
    return TINFER_OK;
}

static void make_lazy(tinfer_trace *trace, tinfer_value *values, size_t count)
{
    for (tinfer_value *value = values; value < values + count; value++) {
        tinfer_lazy *lazy;

        if (value->tag == TINFER_LIST || value->tag == TINFER_TUPLE)
            make_lazy(trace, (tinfer_value *)value->as.items, value->length);
        if (value->tag != TINFER_TENSOR || value->as.tensor->contents)
            continue;
        if (tinfer_lazy_create(trace, value->as.tensor, trace, &lazy, NULL) != TINFER_OK)
            give_up("cannot make a lazy tensor");
        *value = tinfer_tensor_value(tinfer_lazy_tensor(lazy));
    }
}

static void run_recording(const contender *self, long repeats)
{
    const recorder *own = self->state;
    const call *first = self->calls.items, *end = first + self->calls.count;

    while (repeats--) {
        tinfer_lazy **next = own->outputs;

        for (const call *made = first; made < end; made++) {
            size_t count = MOST_OUTPUTS;

            if (tinfer_lazy_apply(own->trace, made->op, made->args, made->count, next, &count,
                                  NULL) != TINFER_OK)
                give_up("cannot record %s", tinfer_op_name(made->op));
            next += count;
        }
        while (next > own->outputs)
            tinfer_lazy_release(*--next);
    }
}

/* Calls that write to their arguments stay pending until they have run. */
static void flush(const contender *self)
{
    if (tinfer_trace_flush(((recorder *)self->state)->trace, NULL) != TINFER_OK)
        give_up("cannot flush the trace");
}

contender lazy_recording(call_list calls)
{
    static const tinfer_executor executor = {run_nothing, release_nothing, NULL};
    recorder *own = allocate(1, sizeof *own);
    call_list lazy = {allocate(calls.count, sizeof(call)), calls.count};

    if (tinfer_trace_create(new_context(), &executor, &own->trace) != TINFER_OK)
        give_up("out of memory");
    own->outputs = allocate(calls.count * MOST_OUTPUTS, sizeof(tinfer_lazy *));
    for (size_t i = 0; i < calls.count; i++) {
        call made = calls.items[i];
        tinfer_value *args = tinfer_value_copy(tinfer_tuple(made.args, made.count));

        if (!args)
            give_up("out of memory");
        make_lazy(own->trace, args, 1);
        lazy.items[i] = (call){made.op, args->as.items, made.count};
    }
    return (contender){"lazy_record", run_recording, lazy, own, NULL};
}

contender lazy_recording_with_writes(call_list calls)
{
    contender recording = lazy_recording(calls);

    recording.tidy = flush;
    return recording;
}
