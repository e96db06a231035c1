#include "tensor/run.h"

#include "tensor/failure.h"
#include "tensor/packing.h"
#include "tensor/writes.h"

#include <stdlib.h>
#include <tinfer/op.h>

/* Gives a spoiled storage a new buffer, for a call that is about to overwrite it. */
static tinfer_status heal(tinfer_trace *trace, tinfer_storage *storage, tinfer_dtype default_dtype,
                          tinfer_error *error)
{
    const tinfer_dim bytes = (tinfer_dim)storage->buffer_bytes, stride = 1;
    const tinfer_value args[6] = {tinfer_int_list(&bytes, 1), tinfer_dtype_value(TINFER_U8)};
    const tinfer_output output = {.tensor = {.dtype = TINFER_U8,
                                             .rank = 1,
                                             .sizes = &bytes,
                                             .strides = &stride,
                                             .storage_bytes = bytes}};
    void *buffer = NULL;
    const tinfer_step step = {.op = tinfer_op_find(NULL, "aten", "empty", "memory_format", 0),
                              .args = args,
                              .count = sizeof args / sizeof *args,
                              .outputs = &output,
                              .output_count = 1,
                              .buffers = &buffer,
                              .default_dtype = default_dtype};
    tinfer_status status = trace->executor.run(trace->executor.user, &step, error);

    if (status == TINFER_OK) {
        storage->buffer = buffer;
        storage->is_healing = true;
    }
    return status;
}

/* A storage stays spoiled unless the call that overwrites it succeeds. */
static void end_healing(tinfer_trace *trace, const pending_call *call, bool is_overwritten)
{
    for (uint32_t i = 0; i < call->write_count; i++) {
        tinfer_storage *storage = call->accesses[i].storage;

        if (storage->is_healing && is_overwritten) {
            give_buffer(storage, storage->buffer);
            set_failure(storage, NULL);
        } else if (storage->is_healing) {
            trace->executor.release(trace->executor.user, storage->buffer);
            storage->buffer = NULL;
        }
        storage->is_healing = false;
    }
}

static tinfer_status execute(tinfer_trace *trace, const pending_call *call, void *memory,
                             tinfer_error *error)
{
    const storage_access *fresh = call->accesses;
    tinfer_status status = TINFER_OK;
    tinfer_step step;

    *error = (tinfer_error){.pattern = "its executor gave no reason"};
    for (uint32_t i = 0; status == TINFER_OK && i < call->write_count; i++)
        if (is_spoiled(call->accesses[i].storage))
            status = heal(trace, call->accesses[i].storage, call->default_dtype, error);
    unpack_call(call, memory, true, &step);
    if (status == TINFER_OK)
        status = trace->executor.run(trace->executor.user, &step, error);
    end_healing(trace, call, status == TINFER_OK);
    error->status = status;
    error->op = call->op;
    for (size_t i = 0; status == TINFER_OK && i < step.output_count; i++)
        if (step.outputs[i].kind == TINFER_OUTPUT_FRESH)
            give_buffer(fresh++->storage, step.buffers[i]);
    return status;
}

static bool overwrites_all_that_is_lost(const pending_call *call, const failure *cause,
                                        void *memory)
{
    tinfer_step step;

    /* Dropout fills a new tensor that is like its input, and must draw nothing if that is lost. */
    if (call->needs_every_write || (is_random(call->op) && !was_told_before(cause, call)))
        return false;
    for (uint32_t i = call->write_count; i < call->access_count; i++)
        if (is_spoiled(call->accesses[i].storage))
            return false;
    unpack_call(call, memory, false, &step);
    return needs_no_lost_contents(&step);
}

static void note_success(const tinfer_trace *trace, const pending_call *call, void *memory)
{
    tinfer_step step;

    if (trace->untold)
        pass_on_lost_writes(call);
    for (uint32_t i = 0; i < call->write_count; i++) {
        if (call->accesses[i].storage->has_lost_write) {
            unpack_call(call, memory, false, &step);
            forget_lost_writes(&step);
            return;
        }
    }
}

static tinfer_status run_in(tinfer_trace *trace, pending_call *call, void *memory)
{
    failure *cause = failure_before(call);
    tinfer_error error;

    if (!cause || overwrites_all_that_is_lost(call, cause, memory)) {
        tinfer_status status = execute(trace, call, memory, &error);

        if (status == TINFER_INTERRUPTED)
            return status;
        cause = status == TINFER_OK ? NULL : new_failure(trace, call, &error);
    }
    if (cause)
        blame(trace, cause, call);
    else
        note_success(trace, call, memory);
    retire_call(trace, call);
    return TINFER_OK;
}

static tinfer_status rehearse_in(tinfer_trace *trace, pending_call *call, void *memory)
{
    tinfer_storage *own_state = take_storage_block(trace);
    tinfer_status status = TINFER_NO_MEMORY;
    void *replay = NULL;
    tinfer_step step;

    unpack_call(call, memory, false, &step);
    if (own_state)
        status = trace->hooks.rehearse(trace->executor.user, &step, &replay);
    if (status == TINFER_OK)
        detach_from_generator(call, own_state, replay);
    else
        free(own_state);
    return status;
}

static tinfer_status take_turn(tinfer_trace *trace, pending_call *call,
                               tinfer_status (*turn)(tinfer_trace *, pending_call *, void *))
{
    max_align_t nearby[128];
    tinfer_status status;
    void *memory;

    if (trace->hooks.is_interrupted && trace->hooks.is_interrupted(trace->executor.user))
        return TINFER_INTERRUPTED;
    memory = call->unpacked_bytes <= sizeof nearby ? nearby : malloc(call->unpacked_bytes);
    status = memory ? turn(trace, call, memory) : TINFER_NO_MEMORY;
    if (memory != nearby)
        free(memory);
    return status;
}

tinfer_status run_call(tinfer_trace *trace, pending_call *call)
{
    return take_turn(trace, call, run_in);
}

tinfer_status rehearse_call(tinfer_trace *trace, pending_call *call)
{
    return take_turn(trace, call, rehearse_in);
}
