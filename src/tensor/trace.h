/* The records of a trace.
 *
 * Each storage lists, in program order, the pending calls that read or write it. That one list
 * gives both the order (a call waits for the earlier ones that it conflicts with) and the life of a
 * call (a write is wanted while its storage is held, or has a later access). */
#ifndef TINFER_TENSOR_TRACE_H
#define TINFER_TENSOR_TRACE_H

#include "rules/kit/row.h"
#include "tensor/spares.h"
#include "types/status.h"
#include "types/value.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tinfer/lazy.h>

typedef struct pending_call pending_call;

typedef struct storage_access {
    pending_call *call;
    tinfer_storage *storage;
    struct storage_access *earlier, *later;
    pending_call *producer; /* the last pending call before this one that writes the storage */
} storage_access;

typedef enum call_plan { NOT_PLANNED, PLANNED_TO_REHEARSE, PLANNED_TO_RUN } call_plan;

/* One block: the accesses, then the packed values. There is an access for each storage: first the
 * fresh outputs, then the other writes, the generator's last, and then the reads. */
struct pending_call {
    const tinfer_op *op;
    pending_call *prev, *next;
    uint64_t number;
    size_t unpacked_bytes;
    uint32_t access_count, write_count;
    uint32_t wanted_writes;
    tinfer_dtype default_dtype;
    uint8_t plan; /* a call_plan */
    block_size size;
    bool is_unsettled : 1, can_be_rehearsed : 1, needs_every_write : 1;
    storage_access accesses[];
};

/* Shared by all the storages that one failed call has cost their contents, or a write. */
typedef struct failure {
    size_t references;
    uint64_t number;             /* of the call */
    uint64_t told_at;            /* the trace's count of calls when it was last given to a caller */
    struct failure *earlier;     /* one that stands for it, since both stopped the same call */
    struct failure *prev, *next; /* in the trace's `untold`, or null */
    tinfer_error error;
} failure;

struct tinfer_storage {
    tinfer_trace *trace;
    storage_access *last;
    void *buffer;
    failure *failure; /* with a buffer, of a write that was lost; else why there is none */
    size_t buffer_bytes;
    uint64_t number;
    tinfer_storage *next_released;
    _Atomic tinfer_dim bytes; /* kept for lazy tensors, since their views must see it grow */
    atomic_uint holders;
    bool held; /* lags behind `holders` until the lock's owner has seen the release */
    bool has_buffer;
    bool has_lost_write; /* since it was last overwritten */
    bool is_healing;     /* it is spoiled, and `buffer` is being overwritten */
};

/* The lock guards all that is not atomic, here and in the trace's calls and storages. */
struct tinfer_trace {
    pthread_mutex_t lock;
    atomic_size_t held_storages;
    tinfer_storage *_Atomic released;
    atomic_size_t pending_count, limit, byte_limit;
    _Atomic uint64_t gauges[TINFER_GAUGE_FAILURES + 1];
    pending_call *pending;
    uint64_t call_count, storage_count;
    tinfer_context *context;
    tinfer_executor executor;
    tinfer_hooks hooks;
    /* Random calls write this one, which keeps them wanted and in order. The trace's owner holds
     * it. */
    tinfer_storage *generator_state;
    failure *untold;   /* the failures that no caller has been given */
    failure no_memory; /* stands in for a failure that could not be kept */
    spare_blocks spares;
};

static inline bool is_write(const storage_access *access)
{
    return access < access->call->accesses + access->call->write_count;
}

static inline bool is_spoiled(const tinfer_storage *storage)
{
    return storage->failure && !storage->has_buffer;
}

/* By number, since the trace may have outlived it, and a rehearsed call has one of its own. */
static inline bool is_generator_state(const tinfer_storage *storage)
{
    return storage->number == 0;
}

/* Of a random call. */
static inline storage_access *generator_access(const pending_call *call)
{
    return (storage_access *)&call->accesses[call->write_count - 1];
}

/* Only the lock's owner writes a gauge, so this takes no atomic addition. */
static inline uint64_t move_gauge(tinfer_trace *trace, tinfer_gauge gauge, uint64_t change)
{
    uint64_t value = atomic_load_explicit(&trace->gauges[gauge], memory_order_relaxed) + change;

    atomic_store_explicit(&trace->gauges[gauge], value, memory_order_relaxed);
    return value;
}

static inline const unsigned char *packed_values(const pending_call *call)
{
    return (const unsigned char *)(call->accesses + call->access_count);
}

static inline tinfer_storage *storage_of(const tinfer_tensor *tensor)
{
    return (tinfer_storage *)tensor->storage;
}

static inline size_t item_count(const tinfer_value *argument)
{
    return holds_items(*argument) ? argument->length : 1;
}

static inline const tinfer_value *first_item(const tinfer_value *argument)
{
    return holds_items(*argument) ? argument->as.items : argument;
}

/* Null where the item is no tensor. */
static inline const tinfer_tensor *tensor_item(const tinfer_value *argument, size_t item)
{
    const tinfer_value *value = &first_item(argument)[item];

    return value->tag == TINFER_TENSOR ? value->as.tensor : NULL;
}

/* Goes over the tensor that an argument is, or those that it holds. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `tensor` is a name that it declares */
#define FOR_EACH_TENSOR(tensor, argument)                                                          \
    for (const tinfer_value *item = first_item(argument), *end = item + item_count(argument);      \
         item != end; item++)                                                                      \
        for (const tinfer_tensor *tensor = item->tag == TINFER_TENSOR ? item->as.tensor : NULL;    \
             tensor; tensor = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether it was the last. Only a holder can add another, so that one takes no atomic subtraction.
 */
static inline bool drop_reference(atomic_uint *count)
{
    return atomic_load(count) == 1 || atomic_fetch_sub(count, 1) == 1;
}

/* The one kind of tensor in a call that has no storage. */
static inline bool is_plain_number(const tinfer_tensor *tensor)
{
    return !tensor->storage && tensor->contents && tensor->flags & TINFER_TENSOR_WRAPPED_NUMBER;
}

static inline bool is_random(const tinfer_op *op)
{
    return op->flags & OP_RANDOM;
}

tinfer_status used_by_executor(tinfer_error *error);

/* Fails inside the executor. Both free what other threads have released meanwhile. */
tinfer_status lock_trace(tinfer_trace *trace, tinfer_error *error);
void unlock_trace(tinfer_trace *trace);

/* All that follow need the lock. */

/* Memory for a storage, or null. */
static inline tinfer_storage *take_storage_block(tinfer_trace *trace)
{
    return take_block(&trace->spares, sizeof(tinfer_storage));
}

/* Makes a new block a storage that the caller holds. */
void adopt_storage(tinfer_trace *trace, tinfer_storage *storage);

void enter_pending_list(tinfer_trace *trace, pending_call *call);

/* Takes a call that has run out of the trace, and frees what only it needed. */
void retire_call(tinfer_trace *trace, pending_call *call);

/* Takes a random call out of the generator's order. It draws from `own_state`, a new block, now. */
void detach_from_generator(pending_call *call, tinfer_storage *own_state, void *replay);

void give_buffer(tinfer_storage *storage, void *buffer);
void set_buffer_bytes(tinfer_storage *storage, size_t bytes);

/* Runs what the limits ask for. */
void keep_to_limits(tinfer_trace *trace);

#endif
