#include "tensor/plan.h"

#include "tensor/run.h"

#include <stdlib.h>

static void add_call(plan *needed, pending_call *call, call_plan purpose)
{
    if (!call || call->plan >= purpose || needed->lacks_memory)
        return;
    if (needed->count == needed->capacity) {
        size_t capacity = 2 * needed->capacity + 64;
        pending_call **calls = realloc((void *)needed->calls, capacity * sizeof(pending_call *));

        needed->lacks_memory = !calls;
        if (!calls)
            return;
        needed->calls = calls;
        needed->capacity = capacity;
    }
    needed->is_shuffled |= needed->count && needed->calls[needed->count - 1]->number < call->number;
    needed->calls[needed->count++] = call;
    call->plan = purpose;
}

void plan_call(plan *needed, pending_call *call)
{
    add_call(needed, call, PLANNED_TO_RUN);
}

/* What must run before a new write: the reads back to the last write, and that one. */
static void plan_back_to_write(plan *needed, const storage_access *access)
{
    if (access && is_generator_state(access->storage) && access->call->can_be_rehearsed) {
        add_call(needed, access->call, PLANNED_TO_REHEARSE);
        return;
    }
    for (; access; access = is_write(access) ? NULL : access->earlier)
        plan_call(needed, access->call);
}

void plan_access(plan *needed, const tinfer_storage *storage, bool for_writing)
{
    const storage_access *last = storage->last;

    if (for_writing)
        plan_back_to_write(needed, last);
    else if (last)
        plan_call(needed, is_write(last) ? last->call : last->producer);
}

static void plan_what_comes_before(plan *needed, const pending_call *call)
{
    if (call->plan == PLANNED_TO_REHEARSE) {
        plan_back_to_write(needed, generator_access(call)->earlier);
        return;
    }
    for (uint32_t i = 0; i < call->write_count; i++)
        plan_back_to_write(needed, call->accesses[i].earlier);
    for (uint32_t i = call->write_count; i < call->access_count; i++)
        plan_call(needed, call->accesses[i].producer);
}

static int latest_first(const void *left, const void *right)
{
    uint64_t one = (*(pending_call *const *)left)->number,
             other = (*(pending_call *const *)right)->number;

    return (one < other) - (one > other);
}

/* Its own results count too, or running a call would only trade one buffer for the next. */
static bool retains_a_buffer(const pending_call *call)
{
    for (const storage_access *access = call->accesses;
         access < call->accesses + call->access_count; access++) {
        const tinfer_storage *storage = access->storage;

        if (!storage->held && storage->buffer_bytes &&
            (storage->has_buffer || (access->producer && access->producer->plan)))
            return true;
    }
    return false;
}

tinfer_status free_retained(tinfer_trace *trace, uint64_t count)
{
    plan needed = {.is_a_detour = count < trace->call_count};

    for (pending_call *call = trace->pending; call && call->number < count; call = call->next)
        if (retains_a_buffer(call))
            plan_call(&needed, call);
    return run_plan(trace, &needed);
}

/* A plan passes over calls, such as the backward passes of a loop whose losses are asked for, and
 * those keep its intermediate results alive. `settled` is what the last detour could not free. */
static tinfer_status catch_up(tinfer_trace *trace, const pending_call *next, uint64_t *settled)
{
    uint64_t retained = trace->gauges[TINFER_GAUGE_RETAINED_BYTES];
    tinfer_status status;

    if (retained <= *settled || retained - *settled <= trace->byte_limit)
        return TINFER_OK;
    status = free_retained(trace, next->number);
    *settled = trace->gauges[TINFER_GAUGE_RETAINED_BYTES];
    return status;
}

tinfer_status run_plan(tinfer_trace *trace, plan *needed)
{
    uint64_t settled = 0;
    tinfer_status status;

    for (size_t i = 0; i < needed->count; i++)
        plan_what_comes_before(needed, needed->calls[i]);
    /* Program order is safe, and holds no more buffers at once than eager execution would. */
    if (needed->is_shuffled)
        qsort((void *)needed->calls, needed->count, sizeof(pending_call *), latest_first);
    status = needed->lacks_memory ? TINFER_NO_MEMORY : TINFER_OK;
    while (needed->count) {
        pending_call *call = needed->calls[--needed->count];
        call_plan purpose = call->plan;

        if (needed->count && needed->calls[needed->count - 1] == call)
            continue;
        call->plan = NOT_PLANNED;
        if (status == TINFER_OK && !needed->is_a_detour)
            status = catch_up(trace, call, &settled);
        if (status == TINFER_OK)
            status = (purpose == PLANNED_TO_RUN ? run_call : rehearse_call)(trace, call);
    }
    free((void *)needed->calls);
    return status;
}
