/* Lazy tensors: their dtype, sizes and strides are known at once, and the operators that give their
 * contents wait in a trace until a value is asked for.
 *
 * Threads may share a trace, and release its tensors and storages at any time, also from inside
 * the executor. A trace lives on until the last of them is released. While a call
 * resizes or restrides a tensor, no other thread may use that tensor or a view of it. */
#ifndef TINFER_LAZY_H
#define TINFER_LAZY_H

#include <tinfer/infer.h>

typedef struct tinfer_trace tinfer_trace;
typedef struct tinfer_lazy tinfer_lazy;
typedef struct tinfer_storage tinfer_storage;

/* A pending call whose turn has come. The contents of a storage lie in a buffer, which is whatever
 * the executor wants it to be. Here, the `storage` of each tensor is its buffer. All that a
 * step points to is lent for the run, and the trace owns the buffers that the run sets. */
typedef struct tinfer_step {
    const tinfer_op *op;
    const tinfer_value *args; /* all of the schema's, with their types and strides */
    size_t count;
    const tinfer_output *outputs; /* as they were promised */
    size_t output_count;
    void **buffers; /* one for each output: a run that succeeds sets those of the fresh ones */
    tinfer_dtype default_dtype; /* at the time of the call */
    uint64_t settings;          /* from the call's tinfer_terms */
    const void *replay;         /* null, or what `rehearse` gave: draw from that alone */
} tinfer_step;

/* The trace calls these one at a time, on whichever thread is using it, and they may call nothing
 * of it but the `_release`s. */
typedef struct tinfer_executor {
    /* Resizing is never pending, so this must first grow any buffer that is smaller than its
     * tensor's `storage_bytes`. It fails with tinfer_error_set; after TINFER_INTERRUPTED the call
     * stays pending. A storage that lost its contents gets a buffer from a step of aten::empty. */
    tinfer_status (*run)(void *user, const tinfer_step *step, tinfer_error *error);
    void (*release)(void *user, void *buffer);
    void *user;
} tinfer_executor;

/* The executor is copied. `context`, which may be null, must outlast the trace's tensors. The
 * caller frees the trace. */
TINFER_API tinfer_status tinfer_trace_create(tinfer_context *context,
                                             const tinfer_executor *executor, tinfer_trace **trace);
TINFER_API void tinfer_trace_free(tinfer_trace *trace); /* takes null */

/* What a call depends on besides its arguments. */
typedef struct tinfer_terms {
    uint64_t settings;         /* the executor's own, which it gets back in the step */
    bool is_unsettled;         /* tinfer_trace_settle runs it */
    bool can_be_rehearsed;     /* it draws as many random numbers whatever its tensors hold */
    bool needs_every_write;    /* it does not run either if one of its tensors has lost a write */
    tinfer_storage *condition; /* if this has lost its contents, the call writes to no argument */
} tinfer_terms;

/* More that an executor can do. Each may be null, and gets the executor's `user`. */
typedef struct tinfer_hooks {
    /* Fills in the zeroed terms of a call that is being recorded. The step has no buffers. */
    void (*prepare)(void *user, const tinfer_step *step, tinfer_terms *terms);
    /* Moves the generator past a random call whose result is not needed yet. The step has no
     * buffers. `*replay` becomes a buffer, from which the call can later draw the same numbers. */
    tinfer_status (*rehearse)(void *user, const tinfer_step *step, void **replay);
    /* Asked before each call runs. If so, the rest stays pending: TINFER_INTERRUPTED. */
    bool (*is_interrupted)(void *user);
    /* Calls block(argument), which waits for another thread, without the locks that a kernel may
     * want, such as an interpreter's. */
    void (*wait)(void *user, void (*block)(void *), void *argument);
} tinfer_hooks;

/* Before the trace is used. The hooks are copied. */
TINFER_API void tinfer_trace_set_hooks(tinfer_trace *trace, const tinfer_hooks *hooks);

/* A call that leaves more than `limit` pending flushes the trace. At first there is no limit. */
TINFER_API void tinfer_trace_set_limit(tinfer_trace *trace, size_t limit);

/* When a call is recorded and more than `limit` bytes of buffers live only for pending calls, those
 * calls run. At first the limit is TINFER_BYTE_LIMIT. */
#define TINFER_BYTE_LIMIT ((size_t)64 << 20)
TINFER_API void tinfer_trace_set_byte_limit(tinfer_trace *trace, size_t limit);

typedef enum tinfer_gauge {
    TINFER_GAUGE_BYTES = 0,          /* of all buffers */
    TINFER_GAUGE_PEAK_BYTES = 1,     /* the most of those so far */
    TINFER_GAUGE_FREED_BYTES = 2,    /* of all buffers that were released or shrunk */
    TINFER_GAUGE_RETAINED_BYTES = 3, /* of buffers that only pending calls keep */
    TINFER_GAUGE_FAILURES = 4        /* calls that have failed */
} tinfer_gauge;

/* 0 for an unknown gauge. */
TINFER_API uint64_t tinfer_trace_gauge(const tinfer_trace *trace, tinfer_gauge gauge);
TINFER_API void tinfer_trace_reset_peak(tinfer_trace *trace);

/* A call stops being pending when it has run, or when nothing can see its results any more. Random
 * calls all draw their numbers, and in their order. */
TINFER_API size_t tinfer_trace_pending(const tinfer_trace *trace);

/* Runs all pending calls, and gives the first failure that nobody has been given yet. Its `op` is
 * the operator that failed.
 *
 * The new tensors of a call that fails have no contents, and a call that needs them does not run.
 * Asking for such a storage gives the error each time, until a call overwrites all of it. A storage
 * that such calls would have written keeps its contents. Asking for that one, or for what is
 * computed from it, gives the error only if nobody has been given it yet. */
TINFER_API tinfer_status tinfer_trace_flush(tinfer_trace *trace, tinfer_error *error);

/* Runs or rehearses the random calls, as one must before touching their generator. Their failures
 * wait with their storages. */
TINFER_API tinfer_status tinfer_trace_flush_random(tinfer_trace *trace, tinfer_error *error);

/* Runs the calls that are unsettled, as one does before changing a setting that they need. Their
 * failures wait too. */
TINFER_API tinfer_status tinfer_trace_settle(tinfer_trace *trace, tinfer_error *error);

/* For pthread_atfork: the first waits until no other thread is inside the trace, and keeps them
 * out. It gives false inside the executor; after true, each process calls the second. */
TINFER_API bool tinfer_trace_before_fork(tinfer_trace *trace);
TINFER_API void tinfer_trace_after_fork(tinfer_trace *trace, bool is_child);

typedef enum tinfer_trace_style {
    TINFER_TRACE_NOTATION = 0, /* a line for each call, with its storages in a comment */
    TINFER_TRACE_GRAPHVIZ = 1
} tinfer_trace_style;

/* Writes the pending calls; gives SIZE_MAX when memory runs out, or inside the executor. */
TINFER_API size_t tinfer_trace_format(tinfer_trace *trace, tinfer_trace_style style, char *buffer,
                                      size_t capacity);

/* Makes a tensor whose contents are in `buffer`, from a copy of the descriptor. On success the
 * trace owns the buffer, and the caller releases the tensor. */
TINFER_API tinfer_status tinfer_lazy_create(tinfer_trace *trace, const tinfer_tensor *tensor,
                                            void *buffer, tinfer_lazy **lazy, tinfer_error *error);

/* The descriptor, which is also how the tensor is passed: tinfer_tensor_value(...) of this very
 * pointer. It belongs to the tensor, and changes when a call resizes or restrides that. */
TINFER_API const tinfer_tensor *tinfer_lazy_tensor(const tinfer_lazy *lazy);

/* Infers a call as tinfer_infer does, and makes it pending. Each tensor among `args` is a lazy one
 * of this trace, and a generator must last until the call has run.
 *
 * `*output_count` is the room at `outputs` before, and the number of outputs after, also after
 * TINFER_BUFFER_TOO_SMALL. The caller releases each output. An in-place or out= call gives its
 * argument again; an output that is no tensor is null. After any status but TINFER_OK, which
 * includes TINFER_DATA_DEPENDENT, the trace and the arguments are as they were. */
TINFER_API tinfer_status tinfer_lazy_apply(tinfer_trace *trace, const tinfer_op *op,
                                           const tinfer_value *args, size_t count,
                                           tinfer_lazy **outputs, size_t *output_count,
                                           tinfer_error *error);

/* Runs the calls that the tensor's storage needs, with the pending readers of all that they
 * overwrite. The buffer is lent for reading, while the tensor is held. */
TINFER_API tinfer_status tinfer_lazy_materialize(const tinfer_lazy *lazy, void **buffer,
                                                 tinfer_error *error);
TINFER_API void tinfer_lazy_release(tinfer_lazy *lazy); /* takes null */

/* The rest is for backends that keep the geometry in tensors of their own, and need only storages.
 */

/* On success the trace owns `buffer`. The caller releases the storage. */
TINFER_API tinfer_status tinfer_storage_create(tinfer_trace *trace, void *buffer,
                                               tinfer_storage **storage);

/* Tells the gauges the size of a buffer that was given to a storage, or resized in place. Until
 * then they go by the calls that have used it. */
TINFER_API tinfer_status tinfer_storage_set_bytes(tinfer_storage *storage, size_t bytes);

/* Whether a call changes the contents of its argument at `index`, of all the schema's `args`. This
 * differs from the schema's marks: `t_` changes only geometry, and batch norm in training updates
 * statistics that have no mark. */
TINFER_API bool tinfer_call_writes(const tinfer_op *op, const tinfer_value *args, size_t index);

/* Makes pending a call for which tinfer_infer gave TINFER_OK and `result`. `args` holds all of the
 * schema's arguments, as a callback gets them, and the `storage` of each tensor but a wrapped
 * number is a tinfer_storage. Each fresh output gets a new one, which the caller releases. */
TINFER_API tinfer_status tinfer_trace_record(tinfer_trace *trace, const tinfer_op *op,
                                             const tinfer_value *args, tinfer_dtype default_dtype,
                                             tinfer_result *result);

/* As tinfer_lazy_materialize. With `for_writing` the pending readers run too, after which the
 * caller may change the buffer's contents. */
TINFER_API tinfer_status tinfer_storage_materialize(tinfer_storage *storage, bool for_writing,
                                                    void **buffer, tinfer_error *error);

/* Runs what the storage needs, and tells whether it has lost its contents. That gives nobody the
 * failure. */
TINFER_API tinfer_status tinfer_storage_is_spoiled(tinfer_storage *storage, bool *spoiled,
                                                   tinfer_error *error);
TINFER_API void tinfer_storage_release(tinfer_storage *storage); /* takes null */

#endif
