/* Adding an inferred call to a trace. */
#include "tensor/packing.h"

#include "rules/kit/call.h"
#include "tensor/writes.h"

#include <stdlib.h>
#include <string.h>

typedef struct recording {
    tinfer_trace *trace;
    tinfer_step step;
    tinfer_terms terms;
    tinfer_result *result;
    size_t fresh_count, tensor_count;
    uint64_t read, written; /* a bit for each argument that has storages */
} recording;

static COLD tinfer_status refuse(recording *record, tinfer_status status, const char *reason)
{
    tinfer_error_set(&record->result->error, status, "%s", reason);
    return status;
}

static bool is_concrete(const tinfer_tensor *tensor)
{
    tinfer_dim signs = tensor->rank ? tensor->offset | tensor->rank : 0;

    if (tensor->rank && !tensor->strides)
        return false;
    for (int i = 0; i < tensor->rank; i++)
        signs |= tensor->sizes[i] | tensor->strides[i];
    return signs >= 0;
}

static tinfer_status survey_argument(recording *record, size_t index)
{
    const tinfer_value *argument = &record->step.args[index];
    size_t count = 0;

    FOR_EACH_TENSOR (tensor, argument) {
        if (LIKELY(tensor->storage && storage_of(tensor)->trace == record->trace))
            count++;
        else if (!is_plain_number(tensor))
            return tinfer_error_set(&record->result->error, TINFER_INVALID,
                                    "%s is not a lazy tensor of this trace",
                                    tinfer_op_argument(record->step.op, index).name);
    }
    if (count) {
        record->tensor_count += count;
        if (call_writes(record->step.op, record->step.args, index))
            record->written |= UINT64_C(1) << index;
        else
            record->read |= UINT64_C(1) << index;
    }
    return TINFER_OK;
}

static tinfer_status survey_output(recording *record, tinfer_output *output)
{
    if (UNLIKELY(!is_concrete(&output->tensor)))
        return refuse(record, TINFER_NO_RULE, "a lazy tensor needs sizes that are numbers");
    if (output->kind == TINFER_OUTPUT_FRESH) {
        output->tensor.storage = NULL;
        record->fresh_count++;
        return TINFER_OK;
    }

    const tinfer_value *argument = &record->step.args[output->argument];
    const tinfer_tensor *base =
        output->argument < record->step.count && output->item < item_count(argument)
            ? tensor_item(argument, output->item)
            : NULL;

    if (UNLIKELY(!base || !base->storage))
        return refuse(record, TINFER_INVALID, "an output aliases what is not a lazy tensor");
    output->tensor.storage = base->storage;
    return TINFER_OK;
}

static tinfer_status survey(recording *record)
{
    for (size_t i = 0; i < record->step.count; i++)
        TRY(survey_argument(record, i));
    for (size_t i = 0; i < record->step.output_count; i++)
        if (record->result->outputs[i].kind < TINFER_OUTPUT_UNDEFINED)
            TRY(survey_output(record, &record->result->outputs[i]));
    return TINFER_OK;
}

static COLD void free_fresh_storages(recording *record)
{
    for (size_t i = 0; i < record->result->count; i++) {
        tinfer_output *output = &record->result->outputs[i];

        if (output->kind == TINFER_OUTPUT_FRESH) {
            free(storage_of(&output->tensor));
            output->tensor.storage = NULL;
        }
    }
}

/* Takes all the memory first, so that a failure leaves the trace as it was. */
static pending_call *allocate_call(recording *record, const packer *packed)
{
    size_t most_accesses = record->fresh_count + record->tensor_count + is_random(record->step.op) +
                           (record->terms.condition != NULL);
    size_t bytes = sizeof(pending_call) + most_accesses * sizeof(storage_access) + packed->length;
    pending_call *call;

    for (size_t i = 0; i < record->result->count; i++) {
        tinfer_output *output = &record->result->outputs[i];

        if (output->kind == TINFER_OUTPUT_FRESH &&
            !(output->tensor.storage = take_storage_block(record->trace)))
            return NULL;
    }
    call = take_block(&record->trace->spares, bytes);
    if (call)
        *call = (pending_call){.op = record->step.op,
                               .unpacked_bytes = packed->unpacked_bytes,
                               .default_dtype = record->step.default_dtype,
                               .size = block_size_for(bytes),
                               .is_unsettled = record->terms.is_unsettled,
                               .needs_every_write = record->terms.needs_every_write,
                               .can_be_rehearsed =
                                   record->terms.can_be_rehearsed && record->trace->hooks.rehearse};
    return call;
}

ALWAYS_INLINE void add_access(pending_call *call, tinfer_storage *storage)
{
    storage_access *last = storage->last, *access = &call->accesses[call->access_count];

    if (last && last->call == call)
        return;
    *access = (storage_access){.call = call, .storage = storage, .earlier = last};
    if (last) {
        access->producer = is_write(last) ? last->call : last->producer;
        last->later = access;
    }
    storage->last = access;
    call->access_count++;
}

/* The executor grows a buffer to what its tensors say. */
static void note_bytes(const tinfer_tensor *tensor)
{
    if (storage_of(tensor)->buffer_bytes < (size_t)tensor->storage_bytes)
        set_buffer_bytes(storage_of(tensor), (size_t)tensor->storage_bytes);
}

ALWAYS_INLINE void add_accesses(const recording *record, pending_call *call, uint64_t arguments)
{
    for (; arguments; arguments &= arguments - 1) {
        FOR_EACH_TENSOR (tensor, &record->step.args[__builtin_ctzll(arguments)]) {
            if (tensor->storage) {
                add_access(call, storage_of(tensor));
                note_bytes(tensor);
            }
        }
    }
}

static void link_call(const recording *record, pending_call *call, const packer *packed)
{
    tinfer_trace *trace = record->trace;

    for (size_t i = 0; i < record->step.output_count; i++) {
        const tinfer_output *output = &record->step.outputs[i];

        if (output->kind == TINFER_OUTPUT_FRESH) {
            adopt_storage(trace, storage_of(&output->tensor));
            add_access(call, storage_of(&output->tensor));
        }
        if (output->kind < TINFER_OUTPUT_UNDEFINED)
            note_bytes(&output->tensor);
    }
    add_accesses(record, call, record->written);
    if (is_random(call->op))
        add_access(call, trace->generator_state);
    call->wanted_writes = call->write_count = call->access_count;
    add_accesses(record, call, record->read);
    if (record->terms.condition && record->written)
        add_access(call, record->terms.condition);
    memcpy((unsigned char *)packed_values(call), packed->bytes, packed->length);
    enter_pending_list(trace, call);
}

static tinfer_status make_pending(recording *record, const packer *packed)
{
    tinfer_trace *trace = record->trace;
    pending_call *call;

    TRY(lock_trace(trace, &record->result->error));
    call = allocate_call(record, packed);
    if (LIKELY(call)) {
        link_call(record, call, packed);
        if (trace->pending_count > trace->limit ||
            trace->gauges[TINFER_GAUGE_RETAINED_BYTES] > trace->byte_limit)
            keep_to_limits(trace);
    } else {
        free_fresh_storages(record);
    }
    unlock_trace(trace);
    return call ? TINFER_OK : out_of_memory(&record->result->error);
}

static tinfer_status record_call(recording *record)
{
    tinfer_trace *trace = record->trace;
    tinfer_status status = survey(record);
    packer packed;

    /* A view is only geometry, and leaves nothing to run. */
    if (status != TINFER_OK || !(record->fresh_count || record->written))
        return status;
    if (trace->hooks.prepare)
        trace->hooks.prepare(trace->executor.user, &record->step, &record->terms);
    record->step.settings = record->terms.settings;
    status = pack_call(&packed, &record->step) ? make_pending(record, &packed)
                                               : out_of_memory(&record->result->error);
    free_packer(&packed);
    return status;
}

tinfer_status tinfer_trace_record(tinfer_trace *trace, const tinfer_op *op,
                                  const tinfer_value *args, tinfer_dtype default_dtype,
                                  tinfer_result *result)
{
    recording record;
    tinfer_status status;

    /* One initialiser would clear the whole with a string instruction, which is slow to start. */
    record.trace = trace;
    record.step = (tinfer_step){
        op, args, op->argument_count, result->outputs, result->count, NULL, default_dtype, 0, NULL};
    record.terms = (tinfer_terms){0};
    record.result = result;
    record.fresh_count = record.tensor_count = record.read = record.written = 0;
    status = record_call(&record);
    result->error.op = op;
    return status;
}
