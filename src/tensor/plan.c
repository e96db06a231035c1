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

tinfer_status run_plan(tinfer_trace *trace, plan *needed)
{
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
        if (status == TINFER_OK)
            status = (purpose == PLANNED_TO_RUN ? run_call : rehearse_call)(trace, call);
    }
    free((void *)needed->calls);
    return status;
}
