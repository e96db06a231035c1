/* Choosing the pending calls that a value needs, and running them. */
#include "tensor/packing.h"

#include <stdlib.h>

/* The generator goes on from wherever a failed call left it. */
static void spoil_writes(const pending_call *call, failure *cause)
{
    for (uint32_t i = 0; i < call->write_count; i++) {
        tinfer_storage *storage = call->accesses[i].storage;

        if (!is_generator_state(storage) && !storage->failure) {
            storage->failure = cause;
            cause->references++;
        }
    }
}

static failure *failure_of_inputs(const pending_call *call)
{
    for (uint32_t i = 0; i < call->access_count; i++)
        if (call->accesses[i].storage->failure)
            return call->accesses[i].storage->failure;
    return NULL;
}

static failure *keep_failure(tinfer_trace *trace, const tinfer_error *error)
{
    failure *kept = malloc(sizeof *kept);

    if (!kept)
        return &trace->no_memory;
    *kept = (failure){0, *error};
    return kept;
}

static tinfer_status execute(tinfer_trace *trace, const pending_call *call, void *memory,
                             tinfer_error *error)
{
    const storage_access *fresh = call->accesses;
    tinfer_status status;
    tinfer_step step;

    unpack_call(call, memory, true, &step);
    *error = (tinfer_error){.pattern = "its executor gave no reason"};
    status = trace->executor.run(trace->executor.user, &step, error);
    error->status = status;
    error->op = call->op;
    for (size_t i = 0; status == TINFER_OK && i < step.output_count; i++) {
        if (step.outputs[i].kind == TINFER_OUTPUT_FRESH) {
            fresh->storage->buffer = step.buffers[i];
            fresh++->storage->has_buffer = true;
        }
    }
    return status;
}

/* Runs a call that waits for no other. It stays pending only when it could not be unpacked. */
static bool run_call(tinfer_trace *trace, pending_call *call, tinfer_error *error)
{
    max_align_t nearby[128];
    void *memory = call->unpacked_bytes <= sizeof nearby ? nearby : malloc(call->unpacked_bytes);
    failure *cause = failure_of_inputs(call);

    if (!memory) {
        out_of_memory(error);
        return false;
    }
    if (cause)
        *error = cause->error;
    else if (execute(trace, call, memory, error) != TINFER_OK)
        cause = keep_failure(trace, error);
    if (cause)
        spoil_writes(call, cause);
    if (memory != nearby)
        free(memory);
    retire_call(trace, call);
    return true;
}

tinfer_status run_all(tinfer_trace *trace, tinfer_error *error)
{
    tinfer_status first = TINFER_OK;

    for (bool going = true; going && trace->pending;) {
        tinfer_error outcome;

        going = run_call(trace, trace->pending, &outcome);
        if (first == TINFER_OK && outcome.status != TINFER_OK) {
            first = outcome.status;
            if (error)
                *error = outcome;
        }
    }
    return first;
}

typedef struct plan {
    pending_call **calls;
    size_t count, capacity;
    bool is_shuffled; /* else the latest call comes first */
    bool lacks_memory;
} plan;

static void plan_call(plan *needed, pending_call *call)
{
    if (!call || call->planned || needed->lacks_memory)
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
    call->planned = true;
}

/* What must run before a new write: the reads back to the last write, and that one. */
static void plan_back_to_write(plan *needed, const storage_access *access)
{
    for (; access; access = is_write(access) ? NULL : access->earlier)
        plan_call(needed, access->call);
}

static int latest_first(const void *left, const void *right)
{
    return (*(pending_call *const *)left)->number < (*(pending_call *const *)right)->number ? 1
                                                                                            : -1;
}

static void make_plan(plan *needed, const storage_access *last, bool for_writing)
{
    if (for_writing)
        plan_back_to_write(needed, last);
    else if (last)
        plan_call(needed, is_write(last) ? last->call : last->producer);
    for (size_t i = 0; i < needed->count; i++) {
        const pending_call *call = needed->calls[i];

        for (uint32_t j = 0; j < call->write_count; j++)
            plan_back_to_write(needed, call->accesses[j].earlier);
        for (uint32_t j = call->write_count; j < call->access_count; j++)
            plan_call(needed, call->accesses[j].producer);
    }
    /* Program order is safe, and holds no more buffers at once than eager execution would. */
    if (needed->is_shuffled)
        qsort((void *)needed->calls, needed->count, sizeof(pending_call *), latest_first);
}

/* The failures of calls stay with their storages; this fails only for want of memory. */
static tinfer_status run_needed(tinfer_storage *storage, bool for_writing, tinfer_error *error)
{
    plan needed = {0};
    tinfer_error outcome;

    make_plan(&needed, storage->last, for_writing);
    while (needed.count) {
        pending_call *call = needed.calls[--needed.count];

        call->planned = false;
        needed.lacks_memory = needed.lacks_memory || !run_call(storage->trace, call, &outcome);
    }
    free((void *)needed.calls);
    return needed.lacks_memory ? out_of_memory(error) : TINFER_OK;
}

tinfer_status tinfer_storage_materialize(tinfer_storage *storage, bool for_writing, void **buffer,
                                         tinfer_error *error)
{
    tinfer_status status = lock_trace(storage->trace, error);

    if (status != TINFER_OK)
        return status;
    status = run_needed(storage, for_writing, error);
    if (status == TINFER_OK && storage->failure) {
        status = storage->failure->error.status;
        if (error)
            *error = storage->failure->error;
    }
    *buffer = status == TINFER_OK ? storage->buffer : NULL;
    unlock_trace(storage->trace);
    return status;
}

tinfer_status tinfer_trace_flush_random(tinfer_trace *trace, tinfer_error *error)
{
    void *none;

    return tinfer_storage_materialize(trace->generator_state, false, &none, error);
}

tinfer_status tinfer_trace_flush(tinfer_trace *trace, tinfer_error *error)
{
    tinfer_status status = lock_trace(trace, error);

    if (status != TINFER_OK)
        return status;
    status = run_all(trace, error);
    unlock_trace(trace);
    return status;
}
