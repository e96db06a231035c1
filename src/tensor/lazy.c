/* Lazy tensors: a descriptor that owns its dims, and holds a storage. */
#include "tensor/trace.h"

#include "infer/bind.h"
#include "infer/engine.h"
#include "rules/kit/layout.h"

#include <stdlib.h>
#include <string.h>

struct tinfer_lazy {
    tinfer_tensor described; /* first, so that an argument leads back to its lazy tensor */
    atomic_size_t references;
    tinfer_dim *dims; /* the sizes, then the strides: `first_dims`, until the rank grows */
    int32_t room;     /* the rank that `dims` can take */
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
    scratch bound, answer;
} application;

static tinfer_lazy *lazy_argument(const tinfer_value *args, size_t index, size_t item)
{
    return (tinfer_lazy *)tensor_item(&args[index], item);
}

/* Another tensor on the same storage may have made it grow. */
static void refresh_arguments(const application *applied)
{
    for (size_t i = 0; i < applied->op->argument_count; i++) {
        for (size_t j = 0; j < item_count(&applied->args[i]); j++) {
            tinfer_lazy *lazy = lazy_argument(applied->args, i, j);

            if (lazy && lazy->described.storage &&
                lazy->described.storage_bytes < storage_of(&lazy->described)->bytes)
                lazy->described.storage_bytes = storage_of(&lazy->described)->bytes;
        }
    }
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
        if (!tinfer_value_equal(tinfer_tensor_value(&destination->described),
                                tinfer_tensor_value(&output->tensor)))
            set_descriptor(destination, &output->tensor);
        if (output->return_index != TINFER_NOT_RETURNED) {
            atomic_fetch_add(&destination->references, 1);
            applied->outputs[i] = destination;
        }
    }
}

static tinfer_status apply_bound(application *applied, size_t *output_count)
{
    tinfer_result *result = &applied->answer.result;
    size_t room = *output_count;
    tinfer_status status;

    TRY(infer_in(&applied->answer, applied));
    *output_count = returned_count(result);
    if (*output_count > room)
        return tinfer_error_set(&result->error, TINFER_BUFFER_TOO_SMALL,
                                "it has %zu outputs, and there is room for %zu", *output_count,
                                room);
    for (size_t i = 0; i < *output_count; i++)
        applied->outputs[i] = NULL;
    status =
        allocate_outputs(applied, result)
            ? tinfer_trace_record(applied->trace, applied->op, applied->args,
                                  tinfer_context_default_dtype(applied->trace->context), result)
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

tinfer_status tinfer_lazy_apply(tinfer_trace *trace, const tinfer_op *op, const tinfer_value *args,
                                size_t count, tinfer_lazy **outputs, size_t *output_count,
                                tinfer_error *error)
{
    application applied;
    tinfer_status status;
    rule_call call;

    applied.trace = trace;
    applied.op = op;
    applied.outputs = outputs;
    begin_scratch(&applied.bound);
    status = bind_in(&applied.bound, &call, op, args, count);
    if (status == TINFER_OK && op->form == FORM_IN_PLACE_VIEW &&
        !strcmp(tinfer_op_name(op), "set_"))
        status = decline(&call, "a lazy tensor keeps its storage for life");
    if (status == TINFER_OK) {
        applied.args = call.args;
        refresh_arguments(&applied);
        begin_scratch(&applied.answer);
        status = end_scratch(&applied.answer, apply_bound(&applied, output_count), op, error);
        error = NULL;
    }
    if (status != TINFER_OK && status != TINFER_BUFFER_TOO_SMALL)
        *output_count = 0;
    return end_scratch(&applied.bound, status, op, error);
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
    if (!lazy || atomic_fetch_sub(&lazy->references, 1) != 1)
        return;
    tinfer_storage_release(storage_of(&lazy->described));
    free_lazy(lazy);
}
