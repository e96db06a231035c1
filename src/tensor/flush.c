/* The occasions on which pending calls run. */
#include "tensor/failure.h"
#include "tensor/plan.h"
#include "tensor/run.h"

static tinfer_status run_all(tinfer_trace *trace)
{
    tinfer_status status = TINFER_OK;

    while (status == TINFER_OK && trace->pending)
        status = run_call(trace, trace->pending);
    return status;
}

static tinfer_status run_unsettled(tinfer_trace *trace)
{
    plan needed = {0};

    for (pending_call *call = trace->pending; call; call = call->next)
        if (call->is_unsettled)
            plan_call(&needed, call);
    return run_plan(trace, &needed);
}

void keep_to_limits(tinfer_trace *trace)
{
    tinfer_status status = trace->pending_count > trace->limit ? run_all(trace) : TINFER_OK;

    while (status == TINFER_OK &&
           trace->gauges[TINFER_GAUGE_RETAINED_BYTES] > trace->byte_limit / 2)
        status = free_retained(trace, UINT64_MAX);
}

static tinfer_status run_needed(tinfer_storage *storage, bool for_writing)
{
    plan needed = {0};

    plan_access(&needed, storage, for_writing);
    return run_plan(storage->trace, &needed);
}

/* Unlocks the trace, and gives why the calls stopped, or else `to_tell` if there is one. */
static tinfer_status conclude(tinfer_trace *trace, tinfer_status status, failure *to_tell,
                              tinfer_error *error)
{
    if (status != TINFER_OK)
        tinfer_error_set(error, status, "%s", tinfer_status_name(status));
    else if (to_tell)
        status = tell_failure(trace, to_tell, error);
    unlock_trace(trace);
    return status;
}

tinfer_status tinfer_storage_materialize(tinfer_storage *storage, bool for_writing, void **buffer,
                                         tinfer_error *error)
{
    tinfer_status status = lock_trace(storage->trace, error);
    failure *to_tell;

    *buffer = NULL;
    if (status != TINFER_OK)
        return status;
    status = run_needed(storage, for_writing);
    to_tell = failure_to_tell(storage);
    if (status == TINFER_OK && !to_tell)
        *buffer = storage->buffer;
    return conclude(storage->trace, status, to_tell, error);
}

tinfer_status tinfer_storage_is_spoiled(tinfer_storage *storage, bool *spoiled, tinfer_error *error)
{
    tinfer_status status = lock_trace(storage->trace, error);

    if (status != TINFER_OK)
        return status;
    status = run_needed(storage, false);
    *spoiled = is_spoiled(storage);
    return conclude(storage->trace, status, NULL, error);
}

tinfer_status tinfer_trace_flush_random(tinfer_trace *trace, tinfer_error *error)
{
    void *none;

    return tinfer_storage_materialize(trace->generator_state, true, &none, error);
}

tinfer_status tinfer_trace_settle(tinfer_trace *trace, tinfer_error *error)
{
    tinfer_status status = lock_trace(trace, error);

    return status != TINFER_OK ? status : conclude(trace, run_unsettled(trace), NULL, error);
}

tinfer_status tinfer_trace_flush(tinfer_trace *trace, tinfer_error *error)
{
    tinfer_status status = lock_trace(trace, error);

    if (status != TINFER_OK)
        return status;
    status = run_all(trace);
    return conclude(trace, status, trace->untold, error);
}
