/* Choosing the pending calls that some others need, and running them. A plan starts as zeros, and
 * lives under the trace's lock. */
#ifndef TINFER_TENSOR_PLAN_H
#define TINFER_TENSOR_PLAN_H

#include "tensor/trace.h"

typedef struct plan {
    pending_call **calls; /* one that was first wanted for its draws alone stands twice */
    size_t count, capacity;
    bool is_shuffled; /* else the latest call comes first */
    bool lacks_memory;
    bool is_a_detour; /* another plan waits for it */
} plan;

void plan_call(plan *needed, pending_call *call);

/* What must run before the storage is read, or written. */
void plan_access(plan *needed, const tinfer_storage *storage, bool for_writing);

/* Adds all that the calls wait for, runs them, and frees the plan. Their failures stay with their
 * storages: this gives only TINFER_NO_MEMORY or TINFER_INTERRUPTED. */
tinfer_status run_plan(tinfer_trace *trace, plan *needed);

/* Runs those of the first `count` calls of the program that keep a buffer alive. */
tinfer_status free_retained(tinfer_trace *trace, uint64_t count);

#endif
