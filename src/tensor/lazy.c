/* Lazy tensors: a descriptor that owns its dims, and holds a storage. */
#include "tensor/trace.h"

#include "infer/bind.h"
#include "infer/engine.h"
#include "rules/kit/layout.h"

#include <stdlib.h>
#include <string.h>

struct tinfer_lazy {
    tinfer_tensor described; /* first, so that an argument leads back to its lazy tensor */
    atomic_uint references;
    int32_t room;     /* the rank that `dims` can take */
    tinfer_dim *dims; /* the sizes, then the strides: `first_dims`, until the rank grows */
    tinfer_dim first_dims[];
};

static void free_dims(tinfer_lazy *lazy)
{
    if (lazy->dims != lazy->first_dims)
        free(lazy->dims);
}

static bool make_room(tinfer_lazy *lazy, int32_t rank)
{
    size_t kept = (size_t)lazy->described.rank;
    tinfer_dim *dims;

    if (rank <= lazy->room)
        return true;
    dims = malloc(2 * (size_t)rank * sizeof *dims);
    if (!dims)
        return false;
    memcpy(dims, lazy->dims, 2 * kept * sizeof *dims);
    free_dims(lazy);
    lazy->room = rank;
    lazy->described.sizes = lazy->dims = dims;
    lazy->described.strides = dims + kept;
    return true;
}

static void free_lazy(tinfer_lazy *lazy)
{
    if (lazy)
        free_dims(lazy);
    free(lazy);
}

static tinfer_lazy *new_lazy(int32_t rank)
{
    tinfer_lazy *lazy =
        malloc(sizeof *lazy + 2 * (size_t)(rank > 0 ? rank : 0) * sizeof(tinfer_dim));

    if (lazy) {
        atomic_init(&lazy->references, 1);
        lazy->dims = lazy->first_dims;
        lazy->room = rank;
    }
    return lazy;
}

static void set_descriptor(tinfer_lazy *lazy, const tinfer_tensor *given)
{
    tinfer_storage *storage = storage_of(given);

    for (int i = 0; i < given->rank; i++) {
        lazy->dims[i] = given->sizes[i];
        lazy->dims[given->rank + i] = given->strides[i];
    }
    lazy->described = *given;
    lazy->described.flags &= ~TINFER_TENSOR_WRAPPED_NUMBER;
    lazy->described.sizes = lazy->dims;
    lazy->described.strides = lazy->dims + given->rank;
    lazy->described.contents = NULL;
    if (storage->bytes < given->storage_bytes)
        atomic_store_explicit(&storage->bytes, given->storage_bytes, memory_order_relaxed);
}

/* A result, with as much memory as it turns out to need. */
typedef struct scratch {
    tinfer_result result;
    void *heap;
    char nearby[TINFER_RESULT_BYTES];
} scratch;

static void begin_scratch(scratch *room)
{
    room->heap = NULL;
    tinfer_result_init(&room->result, room->nearby, sizeof room->nearby);
}

static tinfer_status grow_scratch(scratch *room, size_t bytes)
{
    free(room->heap);
    room->heap = malloc(bytes);
    if (!room->heap)
        return out_of_memory(&room->result.error);
    tinfer_result_init(&room->result, room->heap, bytes);
    return TINFER_OK;
}

static tinfer_status end_scratch(scratch *room, tinfer_status status, const tinfer_op *op,
                                 tinfer_error *error)
{
    if (status != TINFER_OK && error) {
        *error = room->result.error;
        error->status = status;
        error->op = op;
    }
    if (UNLIKELY(room->heap))
        free(room->heap);
    return status;
}

/* Leaves in `call->args` all of the schema's arguments, with their types and strides. */
static tinfer_status bind_in(scratch *room, rule_call *call, const tinfer_op *op,
                             const tinfer_value *args, size_t count)
{
    for (size_t bytes = sizeof room->nearby;; bytes *= 4) {
        unsigned has = 0;
        tinfer_status status;

        begin_call(call, NULL, op, args, &room->result);
        status = bind_arguments(call, count, &has);
        if (status == TINFER_OK && has)
            return invalid(call, "a lazy tensor needs sizes and strides that are numbers");
        if (status != TINFER_BUFFER_TOO_SMALL)
            return status;
        TRY(grow_scratch(room, 4 * bytes));
    }
}

static tinfer_status create_in(scratch *room, tinfer_trace *trace, const tinfer_tensor *given,
                               void *buffer, tinfer_lazy **lazy)
{
    tinfer_value argument = tinfer_tensor_value(given);
    tinfer_storage *storage;
    tinfer_status status;
    tinfer_tensor checked;
    rule_call call;

    /* Any operator of one tensor has the engine check a descriptor and fill in its strides. */
    TRY(bind_in(room, &call, tinfer_op_find(NULL, "aten", "alias", NULL, 0), &argument, 1));
    checked = *call.args[0].as.tensor;
    checked.storage_bytes = storage_bytes_of(&call, &checked);
    if (checked.storage_bytes < bytes_spanned(&call, &checked))
        return invalid(&call, "the tensor reaches past its storage of {} bytes",
                       checked.storage_bytes);
    *lazy = new_lazy(checked.rank);
    status = *lazy ? tinfer_storage_create(trace, buffer, &storage) : TINFER_NO_MEMORY;
    if (status != TINFER_OK) {
        free_lazy(*lazy);
        *lazy = NULL;
        return status == TINFER_NO_MEMORY ? out_of_memory(&room->result.error)
                                          : used_by_executor(&room->result.error);
    }
    checked.storage = storage;
    set_descriptor(*lazy, &checked);
    return TINFER_OK;
}

tinfer_status tinfer_lazy_create(tinfer_trace *trace, const tinfer_tensor *tensor, void *buffer,
                                 tinfer_lazy **lazy, tinfer_error *error)
{
    scratch room;

    *lazy = NULL;
    begin_scratch(&room);
    return end_scratch(&room, create_in(&room, trace, tensor, buffer, lazy), NULL, error);
}

typedef struct application {
    tinfer_trace *trace;
    const tinfer_op *op;
    const tinfer_value *args;
    tinfer_lazy **outputs;
} application;

static tinfer_lazy *lazy_argument(const tinfer_value *args, size_t index, size_t item)
{
    return (tinfer_lazy *)tensor_item(&args[index], item);
}

/* Another tensor on the same storage may have made it grow. */
static void refresh(const tinfer_tensor *described)
{
    tinfer_dim bytes = atomic_load_explicit(&storage_of(described)->bytes, memory_order_relaxed);

    __builtin_prefetch(described->storage, 1);
    __builtin_prefetch(described->strides);
    if (UNLIKELY(described->storage_bytes < bytes))
        ((tinfer_tensor *)described)->storage_bytes = bytes;
}

static void refresh_all(const tinfer_value *args, size_t count)
{
    for (size_t i = 0; i < count; i++)
        FOR_EACH_TENSOR (tensor, &args[i])
            if (tensor->storage)
                refresh(tensor);
}

/* Whether binding would leave each argument as it is, which refreshes them too. Lazy tensors were
 * checked when they were made. */
static bool refresh_if_bound(const tinfer_op *op, const tinfer_value *args, size_t count)
{
    if (UNLIKELY(count != op->argument_count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const tinfer_tensor *given = args[i].as.tensor;

        if (args[i].tag != TINFER_TENSOR) {
            if (!needs_no_binding(op_parameter(op, i), &args[i]))
                return false;
        } else if (LIKELY(given && given->storage)) {
            refresh(given);
        } else if (!given || given->rank || given->offset || given->storage_bytes < 0) {
            return false;
        }
    }
    return true;
}

static tinfer_status infer_in(scratch *room, const application *applied)
{
    for (;;) {
        tinfer_status status = tinfer_infer(applied->trace->context, applied->op, applied->args,
                                            applied->op->argument_count, &room->result);

        if (status != TINFER_BUFFER_TOO_SMALL)
            return status;
        TRY(grow_scratch(room, room->result.needed));
    }
}

static bool needs_new_lazy(const tinfer_output *output)
{
    return output->kind == TINFER_OUTPUT_FRESH || output->kind == TINFER_OUTPUT_VIEW;
}

/* Outputs that are not returned come only from operators that return nothing. */
static size_t returned_count(const tinfer_result *result)
{
    return result->count && result->outputs->return_index == TINFER_NOT_RETURNED ? 0
                                                                                 : result->count;
}

static bool allocate_outputs(const application *applied, const tinfer_result *result)
{
    bool has_memory = true;

    for (size_t i = 0; i < result->count; i++) {
        const tinfer_output *output = &result->outputs[i];

        if (needs_new_lazy(output)) {
            applied->outputs[i] = new_lazy(output->tensor.rank);
            has_memory = has_memory && applied->outputs[i];
        } else if (output->kind == TINFER_OUTPUT_ARGUMENT) {
            tinfer_lazy *destination = lazy_argument(applied->args, output->argument, output->item);

            /* A number is no lazy tensor, which recording will find. */
            if (destination->described.storage)
                has_memory = has_memory && make_room(destination, output->tensor.rank);
        }
    }
    return has_memory;
}

static bool has_descriptor(const tinfer_lazy *lazy, const tinfer_tensor *wanted)
{
    const tinfer_tensor *own = &lazy->described;
    tinfer_dim differences =
        (own->offset ^ wanted->offset) | (own->storage_bytes ^ wanted->storage_bytes);

    /* The dtype, flags, device and rank. */
    if (memcmp(own, wanted, offsetof(tinfer_tensor, sizes)) != 0)
        return false;
    for (int i = 0; i < own->rank; i++)
        differences |= (own->sizes[i] ^ wanted->sizes[i]) | (own->strides[i] ^ wanted->strides[i]);
    return !differences;
}

static void fill_outputs(const application *applied, const tinfer_result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        const tinfer_output *output = &result->outputs[i];

        if (output->kind == TINFER_OUTPUT_VIEW)
            atomic_fetch_add(&storage_of(&output->tensor)->holders, 1);
        if (needs_new_lazy(output))
            set_descriptor(applied->outputs[i], &output->tensor);
        if (output->kind != TINFER_OUTPUT_ARGUMENT)
            continue;

        tinfer_lazy *destination = lazy_argument(applied->args, output->argument, output->item);

        /* Other threads may be reading a descriptor that does not change. */
        if (!has_descriptor(destination, &output->tensor))
            set_descriptor(destination, &output->tensor);
        if (output->return_index != TINFER_NOT_RETURNED) {
            atomic_fetch_add(&destination->references, 1);
            applied->outputs[i] = destination;
        }
    }
}

static tinfer_status apply_in(scratch *answer, const application *applied, size_t *output_count)
{
    tinfer_result *result = &answer->result;
    size_t room = *output_count;
    tinfer_status status;

    if (UNLIKELY(applied->op->form == FORM_IN_PLACE_VIEW) &&
        !strcmp(tinfer_op_name(applied->op), "set_"))
        return tinfer_error_set(&result->error, TINFER_NO_RULE,
                                "a lazy tensor keeps its storage for life");
    TRY(infer_in(answer, applied));
    *output_count = returned_count(result);
    if (*output_count > room)
        return tinfer_error_set(&result->error, TINFER_BUFFER_TOO_SMALL,
                                "it has %zu outputs, and there is room for %zu", *output_count,
                                room);
    for (size_t i = 0; i < *output_count; i++)
        applied->outputs[i] = NULL;
    status = allocate_outputs(applied, result)
                 ? tinfer_trace_record(applied->trace, applied->op, applied->args,
                                       context_or_default(applied->trace->context)->default_dtype,
                                       result)
                 : out_of_memory(&result->error);
    if (status == TINFER_OK) {
        fill_outputs(applied, result);
        return TINFER_OK;
    }
    for (size_t i = 0; i < *output_count; i++) {
        free_lazy(applied->outputs[i]);
        applied->outputs[i] = NULL;
    }
    return status;
}

static __attribute__((flatten)) tinfer_status apply_bound(const application *applied,
                                                          size_t *output_count, tinfer_error *error)
{
    scratch answer;

    begin_scratch(&answer);
    return end_scratch(&answer, apply_in(&answer, applied, output_count), applied->op, error);
}

static NOINLINE tinfer_status bind_and_apply(application applied, size_t count,
                                             size_t *output_count, tinfer_error *error)
{
    tinfer_status status;
    rule_call call;
    scratch bound;

    begin_scratch(&bound);
    status = bind_in(&bound, &call, applied.op, applied.args, count);
    if (status != TINFER_OK)
        return end_scratch(&bound, status, applied.op, error);
    applied.args = call.args;
    refresh_all(applied.args, applied.op->argument_count);
    return end_scratch(&bound, apply_bound(&applied, output_count, error), applied.op, NULL);
}

tinfer_status tinfer_lazy_apply(tinfer_trace *trace, const tinfer_op *op, const tinfer_value *args,
                                size_t count, tinfer_lazy **outputs, size_t *output_count,
                                tinfer_error *error)
{
    const application applied = {trace, op, args, outputs};
    tinfer_status status = refresh_if_bound(op, args, count)
                               ? apply_bound(&applied, output_count, error)
                               : bind_and_apply(applied, count, output_count, error);

    if (status != TINFER_OK && status != TINFER_BUFFER_TOO_SMALL)
        *output_count = 0;
    return status;
}

const tinfer_tensor *tinfer_lazy_tensor(const tinfer_lazy *lazy)
{
    return &lazy->described;
}

tinfer_status tinfer_lazy_materialize(const tinfer_lazy *lazy, void **buffer, tinfer_error *error)
{
    return tinfer_storage_materialize(storage_of(&lazy->described), false, buffer, error);
}

void tinfer_lazy_release(tinfer_lazy *lazy)
{
    if (!lazy || !drop_reference(&lazy->references))
        return;
    tinfer_storage_release(storage_of(&lazy->described));
    free_lazy(lazy);
}
