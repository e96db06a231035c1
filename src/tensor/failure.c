#include "tensor/failure.h"

#include <stdlib.h>
#include <utlist.h>

static bool is_untold(const failure *cause)
{
    return cause->prev != NULL;
}

static void await_telling(tinfer_trace *trace, failure *cause)
{
    if (is_untold(cause))
        return;
    cause->references++;
    DL_APPEND(trace->untold, cause);
}

static void stop_awaiting(tinfer_trace *trace, failure *cause)
{
    if (!is_untold(cause))
        return;
    DL_DELETE(trace->untold, cause);
    cause->prev = cause->next = NULL;
    release_failure(cause);
}

failure *new_failure(tinfer_trace *trace, const pending_call *call, const tinfer_error *error)
{
    failure *made = malloc(sizeof *made);

    if (made)
        *made = (failure){.number = call->number, .error = *error};
    else
        made = &trace->no_memory;
    move_gauge(trace, TINFER_GAUGE_FAILURES, 1);
    await_telling(trace, made);
    return made;
}

void release_failure(failure *released)
{
    while (released && --released->references == 0) {
        failure *earlier = released->earlier;

        free(released);
        released = earlier;
    }
}

static failure *failure_of(const tinfer_storage *storage)
{
    failure *cause = storage->failure;

    while (cause && cause->earlier)
        cause = cause->earlier;
    return cause;
}

void set_failure(tinfer_storage *storage, failure *cause)
{
    if (cause)
        cause->references++;
    release_failure(storage->failure);
    storage->failure = cause;
}

failure *failure_to_tell(const tinfer_storage *storage)
{
    failure *cause = failure_of(storage);

    return cause && (is_spoiled(storage) || is_untold(cause)) ? cause : NULL;
}

static bool stops(const tinfer_storage *storage, const pending_call *call)
{
    return is_spoiled(storage) || (call->needs_every_write && storage->has_lost_write &&
                                   !was_told_before(failure_of(storage), call));
}

failure *failure_before(const pending_call *call)
{
    failure *first = NULL;

    for (uint32_t i = 0; i < call->access_count; i++) {
        const tinfer_storage *storage = call->accesses[i].storage;

        if (stops(storage, call) && (!first || failure_of(storage)->number < first->number))
            first = failure_of(storage);
    }
    return first;
}

bool was_told_before(const failure *cause, const pending_call *call)
{
    return !is_untold(cause) && cause->told_at <= call->number;
}

static void mark_writes(const pending_call *call, failure *cause)
{
    for (uint32_t i = 0; i < call->write_count; i++) {
        tinfer_storage *storage = call->accesses[i].storage;

        if (!is_generator_state(storage) && !failure_to_tell(storage))
            set_failure(storage, cause);
    }
}

static bool lose_writes(const pending_call *call)
{
    bool has_lost_any = false;

    for (uint32_t i = 0; i < call->write_count; i++) {
        tinfer_storage *storage = call->accesses[i].storage;

        if (storage->has_buffer && !is_generator_state(storage))
            has_lost_any = storage->has_lost_write = true;
    }
    return has_lost_any;
}

void blame(tinfer_trace *trace, failure *cause, const pending_call *call)
{
    bool is_stale = was_told_before(cause, call);

    /* A program that ran its calls at once would never have come to the later failures. */
    for (uint32_t i = 0; !is_stale && i < call->access_count; i++) {
        const tinfer_storage *storage = call->accesses[i].storage;
        failure *later = is_spoiled(storage) ? failure_of(storage) : cause;

        if (later != cause && later != &trace->no_memory) {
            later->earlier = cause;
            cause->references++;
            stop_awaiting(trace, later);
        }
    }
    /* The caller went on with a tensor that has no contents, and must hear what that costs. */
    if (lose_writes(call) && is_stale)
        await_telling(trace, cause);
    mark_writes(call, cause);
}

void pass_on_lost_writes(const pending_call *call)
{
    for (uint32_t i = 0; i < call->access_count; i++) {
        failure *cause = failure_to_tell(call->accesses[i].storage);

        if (cause) {
            mark_writes(call, cause);
            return;
        }
    }
}

tinfer_status tell_failure(tinfer_trace *trace, failure *told, tinfer_error *error)
{
    tinfer_status status = told->error.status;

    if (error)
        *error = told->error;
    if (is_untold(told))
        told->told_at = trace->call_count;
    stop_awaiting(trace, told);
    return status;
}
