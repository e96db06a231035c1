/* The lives of traces, storages and pending calls. */
#include "tensor/trace.h"

#include "tensor/failure.h"

#include <stdlib.h>
#include <utlist.h>

tinfer_status used_by_executor(tinfer_error *error)
{
    return tinfer_error_set(error, TINFER_INVALID,
                            "an executor cannot use the trace that it is running");
}

static void count_buffer(const tinfer_storage *storage, size_t before, size_t after)
{
    tinfer_trace *trace = storage->trace;
    uint64_t bytes = move_gauge(trace, TINFER_GAUGE_BYTES, after - before);

    if (after < before)
        move_gauge(trace, TINFER_GAUGE_FREED_BYTES, before - after);
    else if (bytes > trace->gauges[TINFER_GAUGE_PEAK_BYTES])
        atomic_store_explicit(&trace->gauges[TINFER_GAUGE_PEAK_BYTES], bytes, memory_order_relaxed);
    if (!storage->held)
        move_gauge(trace, TINFER_GAUGE_RETAINED_BYTES, after - before);
}

void give_buffer(tinfer_storage *storage, void *buffer)
{
    storage->buffer = buffer;
    storage->has_buffer = true;
    count_buffer(storage, 0, storage->buffer_bytes);
}

void set_buffer_bytes(tinfer_storage *storage, size_t bytes)
{
    if (storage->has_buffer)
        count_buffer(storage, storage->buffer_bytes, bytes);
    storage->buffer_bytes = bytes;
}

static void free_storage(tinfer_storage *storage)
{
    const tinfer_executor *executor = &storage->trace->executor;

    if (storage->has_buffer) {
        count_buffer(storage, storage->buffer_bytes, 0);
        executor->release(executor->user, storage->buffer);
    }
    if (storage->failure)
        release_failure(storage->failure);
    keep_block(&storage->trace->spares, storage, block_size_for(sizeof *storage));
}

/* Only the lock's owner writes the count, so this takes no atomic addition. */
static void set_pending_count(tinfer_trace *trace, size_t count)
{
    atomic_store_explicit(&trace->pending_count, count, memory_order_relaxed);
}

void enter_pending_list(tinfer_trace *trace, pending_call *call)
{
    call->number = trace->call_count++;
    DL_APPEND(trace->pending, call);
    set_pending_count(trace, tinfer_trace_pending(trace) + 1);
}

static void leave_pending_list(tinfer_trace *trace, pending_call *call)
{
    DL_DELETE(trace->pending, call);
    set_pending_count(trace, tinfer_trace_pending(trace) - 1);
}

/* Nobody holds the storage, and its list has a new end: nothing will see a write there. */
static void reconsider(tinfer_storage *storage, pending_call **unwanted)
{
    storage_access *last = storage->last;

    if (!last) {
        free_storage(storage);
    } else if (is_write(last) && --last->call->wanted_writes == 0) {
        leave_pending_list(storage->trace, last->call);
        LL_PREPEND(*unwanted, last->call);
    }
}

static void unlink_access(storage_access *access, pending_call **unwanted)
{
    tinfer_storage *storage = access->storage;

    for (storage_access *next = access->later; next && next->producer == access->call;
         next = next->later)
        next->producer = NULL;
    if (access->earlier)
        access->earlier->later = access->later;
    if (access->later) {
        access->later->earlier = access->earlier;
        return;
    }
    storage->last = access->earlier;
    if (!storage->held)
        reconsider(storage, unwanted);
}

/* Freeing a call may leave others unwanted. They join the list, so a long chain takes no stack. */
static void free_calls(tinfer_trace *trace, pending_call *list)
{
    while (list) {
        pending_call *call = list;

        list = call->next;
        for (uint32_t i = 0; i < call->access_count; i++)
            unlink_access(&call->accesses[i], &list);
        keep_block(&trace->spares, call, call->size);
    }
}

void retire_call(tinfer_trace *trace, pending_call *call)
{
    leave_pending_list(trace, call);
    call->next = NULL;
    free_calls(trace, call);
}

void detach_from_generator(pending_call *call, tinfer_storage *own_state, void *replay)
{
    storage_access *access = generator_access(call);
    tinfer_trace *trace = access->storage->trace;
    pending_call *unwanted = NULL;

    *own_state = (tinfer_storage){.trace = trace, .last = access};
    give_buffer(own_state, replay);
    unlink_access(access, &unwanted);
    *access = (storage_access){.call = call, .storage = own_state};
    call->can_be_rehearsed = false;
    reconsider(own_state, &unwanted);
    free_calls(trace, unwanted);
}

static void let_go(tinfer_trace *trace, tinfer_storage *storage)
{
    pending_call *unwanted = NULL;

    storage->held = false;
    if (storage->has_buffer)
        move_gauge(trace, TINFER_GAUGE_RETAINED_BYTES, storage->buffer_bytes);
    reconsider(storage, &unwanted);
    free_calls(trace, unwanted);
}

static void free_released(tinfer_trace *trace)
{
    while (atomic_load(&trace->released)) {
        tinfer_storage *next = atomic_exchange(&trace->released, NULL);

        while (next) {
            tinfer_storage *storage = next;

            next = storage->next_released;
            let_go(trace, storage);
        }
    }
}

/* A release never waits for the lock, whose owner may be running a kernel that waits for it. So
 * whoever has the lock last does the freeing. */
static void free_released_unless_busy(tinfer_trace *trace)
{
    while (atomic_load(&trace->released) && pthread_mutex_trylock(&trace->lock) == 0) {
        free_released(trace);
        pthread_mutex_unlock(&trace->lock);
    }
}

typedef struct lock_request {
    pthread_mutex_t *lock;
    bool is_granted;
} lock_request;

static void block_for_lock(void *argument)
{
    lock_request *request = argument;

    request->is_granted = pthread_mutex_lock(request->lock) == 0;
}

static bool wait_for_lock(tinfer_trace *trace)
{
    lock_request request = {&trace->lock, false};

    if (trace->hooks.wait)
        trace->hooks.wait(trace->executor.user, block_for_lock, &request);
    else
        block_for_lock(&request);
    return request.is_granted;
}

tinfer_status lock_trace(tinfer_trace *trace, tinfer_error *error)
{
    if (pthread_mutex_trylock(&trace->lock) != 0 && !wait_for_lock(trace))
        return used_by_executor(error);
    free_released(trace);
    return TINFER_OK;
}

void unlock_trace(tinfer_trace *trace)
{
    pthread_mutex_unlock(&trace->lock);
    free_released_unless_busy(trace);
}

void adopt_storage(tinfer_trace *trace, tinfer_storage *storage)
{
    *storage = (tinfer_storage){
        .trace = trace, .number = trace->storage_count++, .holders = 1, .held = true};
    atomic_fetch_add(&trace->held_storages, 1);
}

tinfer_status tinfer_storage_create(tinfer_trace *trace, void *buffer, tinfer_storage **storage)
{
    tinfer_status status = lock_trace(trace, NULL);

    *storage = NULL;
    if (status != TINFER_OK)
        return status;
    *storage = take_storage_block(trace);
    if (*storage) {
        adopt_storage(trace, *storage);
        give_buffer(*storage, buffer);
    }
    unlock_trace(trace);
    return *storage ? TINFER_OK : TINFER_NO_MEMORY;
}

tinfer_status tinfer_storage_set_bytes(tinfer_storage *storage, size_t bytes)
{
    tinfer_status status = lock_trace(storage->trace, NULL);

    if (status == TINFER_OK) {
        set_buffer_bytes(storage, bytes);
        unlock_trace(storage->trace);
    }
    return status;
}

static void leave_to_lock_owner(tinfer_trace *trace, tinfer_storage *storage)
{
    tinfer_storage *first = atomic_load(&trace->released);

    do
        storage->next_released = first;
    while (!atomic_compare_exchange_weak(&trace->released, &first, storage));
}

void tinfer_storage_release(tinfer_storage *storage)
{
    if (!storage || !drop_reference(&storage->holders))
        return;

    tinfer_trace *trace = storage->trace;

    if (pthread_mutex_trylock(&trace->lock) == 0) {
        let_go(trace, storage);
        pthread_mutex_unlock(&trace->lock);
    } else {
        leave_to_lock_owner(trace, storage);
    }
    free_released_unless_busy(trace);
    if (atomic_fetch_sub(&trace->held_storages, 1) != 1)
        return;
    free_released(trace);
    while (trace->untold)
        tell_failure(trace, trace->untold, NULL);
    pthread_mutex_destroy(&trace->lock);
    free_spares(&trace->spares);
    free(trace);
}

static bool init_checked_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t attributes;
    bool made;

    if (pthread_mutexattr_init(&attributes) != 0)
        return false;
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    made = pthread_mutex_init(lock, &attributes) == 0;
    pthread_mutexattr_destroy(&attributes);
    return made;
}

tinfer_status tinfer_trace_create(tinfer_context *context, const tinfer_executor *executor,
                                  tinfer_trace **trace)
{
    tinfer_trace *made = calloc(1, sizeof *made);
    tinfer_storage *generator_state = made ? take_storage_block(made) : NULL;

    *trace = NULL;
    if (!generator_state || !init_checked_lock(&made->lock)) {
        free(generator_state);
        free(made);
        return TINFER_NO_MEMORY;
    }
    made->spares = NO_SPARE_BLOCKS;
    made->context = context;
    made->executor = *executor;
    made->generator_state = generator_state;
    made->no_memory.references = 1;
    out_of_memory(&made->no_memory.error);
    atomic_init(&made->limit, SIZE_MAX);
    atomic_init(&made->byte_limit, TINFER_BYTE_LIMIT);
    adopt_storage(made, generator_state);
    *trace = made;
    return TINFER_OK;
}

void tinfer_trace_free(tinfer_trace *trace)
{
    if (trace)
        tinfer_storage_release(trace->generator_state);
}

void tinfer_trace_set_limit(tinfer_trace *trace, size_t limit)
{
    atomic_store(&trace->limit, limit);
}

void tinfer_trace_set_byte_limit(tinfer_trace *trace, size_t limit)
{
    atomic_store(&trace->byte_limit, limit);
}

void tinfer_trace_set_hooks(tinfer_trace *trace, const tinfer_hooks *hooks)
{
    trace->hooks = *hooks;
}

uint64_t tinfer_trace_gauge(const tinfer_trace *trace, tinfer_gauge gauge)
{
    return (size_t)gauge <= TINFER_GAUGE_FAILURES ? trace->gauges[gauge] : 0;
}

void tinfer_trace_reset_peak(tinfer_trace *trace)
{
    trace->gauges[TINFER_GAUGE_PEAK_BYTES] = trace->gauges[TINFER_GAUGE_BYTES];
}

bool tinfer_trace_before_fork(tinfer_trace *trace)
{
    return lock_trace(trace, NULL) == TINFER_OK;
}

void tinfer_trace_after_fork(tinfer_trace *trace, bool is_child)
{
    /* The child's thread has another identity than the lock's owner. */
    if (is_child)
        init_checked_lock(&trace->lock);
    else
        unlock_trace(trace);
}

size_t tinfer_trace_pending(const tinfer_trace *trace)
{
    return atomic_load(&trace->pending_count);
}
