/* Adding an inferred call to a trace. */
#include "tensor/packing.h"

#include "rules/kit/row.h"

#include <stdlib.h>
#include <string.h>

typedef struct recording {
    tinfer_trace *trace;
    tinfer_step step;
    tinfer_terms terms;
    tinfer_result *result;
    size_t fresh_count, tensor_count;
    bool writes;
    packer packed; /* at first into a buffer that most calls fit */
} recording;

static tinfer_status refuse(recording *record, tinfer_status status, const char *reason)
{
    tinfer_error_set(&record->result->error, status, "%s", reason);
    return status;
}

static bool is_concrete(const tinfer_tensor *tensor)
{
    for (int i = 0; tensor->strides && i < tensor->rank; i++)
        if (tensor->sizes[i] < 0 || tensor->strides[i] < 0)
            return false;
    return tensor->rank == 0 || (tensor->rank > 0 && tensor->strides && tensor->offset >= 0);
}

static tinfer_status survey_argument(recording *record, size_t index)
{
    const tinfer_value *argument = &record->step.args[index];

    for (size_t i = 0; i < item_count(argument); i++) {
        const tinfer_tensor *tensor = tensor_item(argument, i);

        if (!tensor ||
            (!tensor->storage && tensor->contents && tensor->flags & TINFER_TENSOR_WRAPPED_NUMBER))
            continue;
        if (!tensor->storage || storage_of(tensor)->trace != record->trace)
            return tinfer_error_set(&record->result->error, TINFER_INVALID,
                                    "%s is not a lazy tensor of this trace",
                                    tinfer_op_argument(record->step.op, index).name);
        record->tensor_count++;
        record->writes |= tinfer_call_writes(record->step.op, record->step.args, index);
    }
    return TINFER_OK;
}

static tinfer_status survey(recording *record)
{
    for (size_t i = 0; i < record->step.count; i++) {
        tinfer_status status = survey_argument(record, i);

        if (status != TINFER_OK)
            return status;
    }
    for (size_t i = 0; i < record->step.output_count; i++) {
        tinfer_output *output = &record->result->outputs[i];

        if (output->kind >= TINFER_OUTPUT_UNDEFINED)
            continue;
        if (!is_concrete(&output->tensor))
            return refuse(record, TINFER_NO_RULE, "a lazy tensor needs sizes that are numbers");
        if (output->kind == TINFER_OUTPUT_FRESH) {
            output->tensor.storage = NULL;
            record->fresh_count++;
            continue;
        }

        const tinfer_value *argument = &record->step.args[output->argument];
        const tinfer_tensor *base =
            output->argument < record->step.count && output->item < item_count(argument)
                ? tensor_item(argument, output->item)
                : NULL;

        if (!base || !base->storage)
            return refuse(record, TINFER_INVALID, "an output aliases what is not a lazy tensor");
        output->tensor.storage = base->storage;
    }
    return TINFER_OK;
}

static void free_fresh_storages(recording *record)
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
static pending_call *allocate_call(recording *record)
{
    size_t most_accesses = record->fresh_count + record->tensor_count +
                           tinfer_op_is_random(record->step.op) + (record->terms.condition != NULL);
    pending_call *call;

    for (size_t i = 0; i < record->result->count; i++) {
        tinfer_output *output = &record->result->outputs[i];

        if (output->kind == TINFER_OUTPUT_FRESH &&
            !(output->tensor.storage = malloc(sizeof(tinfer_storage))))
            return NULL;
    }
    pack_call(&record->packed, &record->step);
    call = malloc(sizeof *call + most_accesses * sizeof(storage_access) + record->packed.length);
    if (call)
        *call = (pending_call){.op = record->step.op,
                               .unpacked_bytes = record->packed.unpacked_bytes,
                               .default_dtype = record->step.default_dtype,
                               .is_unsettled = record->terms.is_unsettled,
                               .needs_every_write = record->terms.needs_every_write,
                               .can_be_rehearsed =
                                   record->terms.can_be_rehearsed && record->trace->hooks.rehearse};
    return call;
}

static void add_access(pending_call *call, tinfer_storage *storage)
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

static void add_argument_accesses(const recording *record, pending_call *call, bool only_written)
{
    for (size_t i = 0; i < record->step.count; i++) {
        const tinfer_value *argument = &record->step.args[i];

        for (size_t j = 0; j < item_count(argument); j++) {
            const tinfer_tensor *tensor = tensor_item(argument, j);

            if (tensor && tensor->storage &&
                (!only_written || tinfer_call_writes(call->op, record->step.args, i))) {
                add_access(call, storage_of(tensor));
                note_bytes(tensor);
            }
        }
    }
}

static void keep_values(const recording *record, unsigned char *bytes)
{
    size_t length = record->packed.length;

    if (length <= record->packed.capacity)
        memcpy(bytes, record->packed.bytes, length);
    else
        pack_call(&(packer){.bytes = bytes, .capacity = length}, &record->step);
}

static void link_call(const recording *record, pending_call *call)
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
    if (record->writes)
        add_argument_accesses(record, call, true);
    if (tinfer_op_is_random(call->op))
        add_access(call, trace->generator_state);
    call->wanted_writes = call->write_count = call->access_count;
    add_argument_accesses(record, call, false);
    if (record->terms.condition && record->writes)
        add_access(call, record->terms.condition);
    keep_values(record, (unsigned char *)packed_values(call));
    enter_pending_list(trace, call);
}

static tinfer_status record_call(recording *record)
{
    tinfer_trace *trace = record->trace;
    tinfer_status status = survey(record);
    pending_call *call;

    /* A view is only geometry, and leaves nothing to run. */
    if (status != TINFER_OK || !(record->fresh_count || record->writes))
        return status;
    if (trace->hooks.prepare)
        trace->hooks.prepare(trace->executor.user, &record->step, &record->terms);
    record->step.settings = record->terms.settings;
    call = allocate_call(record);
    status =
        call ? lock_trace(trace, &record->result->error) : out_of_memory(&record->result->error);
    if (status != TINFER_OK) {
        free_fresh_storages(record);
        free(call);
        return status;
    }
    link_call(record, call);
    if (trace->pending_count > trace->limit ||
        trace->gauges[TINFER_GAUGE_RETAINED_BYTES] > trace->byte_limit)
        keep_to_limits(trace);
    unlock_trace(trace);
    return TINFER_OK;
}

tinfer_status tinfer_trace_record(tinfer_trace *trace, const tinfer_op *op,
                                  const tinfer_value *args, tinfer_dtype default_dtype,
                                  tinfer_result *result)
{
    unsigned char nearby[512];
    recording record = {.trace = trace,
                        .step = {.op = op,
                                 .args = args,
                                 .count = op->argument_count,
                                 .outputs = result->outputs,
                                 .output_count = result->count,
                                 .default_dtype = default_dtype},
                        .result = result,
                        .packed = {.bytes = nearby, .capacity = sizeof nearby}};
    tinfer_status status = record_call(&record);

    result->error.op = op;
    return status;
}
