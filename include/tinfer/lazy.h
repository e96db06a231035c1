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
} tinfer_step;

/* The trace calls these one at a time, on whichever thread is using it, and they may call nothing
 * of it but the `_release`s. */
typedef struct tinfer_executor {
    /* Resizing is never pending, so this must first grow any buffer that is smaller than its
     * tensor's `storage_bytes`. It fails with tinfer_error_set. */
    tinfer_status (*run)(void *user, const tinfer_step *step, tinfer_error *error);
    void (*release)(void *user, void *buffer);
    void *user;
} tinfer_executor;

/* The executor is copied. `context`, which may be null, must outlast the trace's tensors. The
 * caller frees the trace. */
TINFER_API tinfer_status tinfer_trace_create(tinfer_context *context,
                                             const tinfer_executor *executor, tinfer_trace **trace);
TINFER_API void tinfer_trace_free(tinfer_trace *trace); /* takes null */

/* A call that leaves more than `limit` pending flushes the trace. At first there is no limit. */
TINFER_API void tinfer_trace_set_limit(tinfer_trace *trace, size_t limit);

/* A call stops being pending when it has run, or when nothing can see its results any more. Random
 * calls always run, and in their order. */
TINFER_API size_t tinfer_trace_pending(const tinfer_trace *trace);

/* Runs all pending calls, and gives the first failure.
 *
 * A call that fails costs only the storages that it writes, and those computed from them. Asking
 * for one of these gives the same error again, whose `op` is the operator that failed. */
TINFER_API tinfer_status tinfer_trace_flush(tinfer_trace *trace, tinfer_error *error);

/* Runs the random calls and what they need, as one must before touching their generator. Their
 * failures wait with their storages. */
TINFER_API tinfer_status tinfer_trace_flush_random(tinfer_trace *trace, tinfer_error *error);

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
TINFER_API void tinfer_storage_release(tinfer_storage *storage); /* takes null */

#endif
