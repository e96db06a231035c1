#include "ours.h"

enum { RESULT_BYTES = 16 * TINFER_RESULT_BYTES };

tinfer_status status_of(tinfer_context *context, call made)
{
    char memory[RESULT_BYTES];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);
    return tinfer_infer(context, made.op, made.args, made.count, &result);
}

static void answer_all(tinfer_context *context, call_list calls, long repeats)
{
    const call *first = calls.items, *end = first + calls.count;
    char memory[RESULT_BYTES];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);
    while (repeats--)
        for (const call *made = first; made < end; made++)
            tinfer_infer(context, made->op, made->args, made->count, &result);
}

static void run_full_answers(const contender *self, long repeats)
{
    tinfer_context *context = new_context();

    answer_all(context, self->calls, repeats);
    tinfer_context_free(context);
}

static void run_symbolic_answers(const contender *self, long repeats)
{
    while (repeats--) {
        tinfer_assumptions_keep(self->state, 0);
        answer_all(self->state, self->calls, 1);
    }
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
    return (contender){.name = "tinfer", .run = run_full_answers, .calls = calls};
}

contender dtypes_alone(call_list calls)
{
    return (contender){.name = "dtype", .run = run_dtypes_alone, .calls = calls};
}

contender symbolic_answers(tinfer_context *context, call_list calls)
{
    return (contender){"symbolic", run_symbolic_answers, calls, context, NULL};
}
