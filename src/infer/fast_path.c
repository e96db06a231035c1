#include "infer/fast_path.h"

#include "infer/request.h"

static request request_of(const rule_call *call)
{
    return (request){context_with(call->target), call->op, call->args, call->op->argument_count,
                     NULL};
}

/* The tensors of one call that are given their strides here; the general path fills in any more. */
enum { MOST_FILLED = 8 };

typedef struct filled_tensor {
    tinfer_tensor described;
    tinfer_dim strides[SMALL_RANKS];
} filled_tensor;

static bool lacks_only_strides(const tinfer_value *value)
{
    tensor given = value->as.tensor;

    return value->tag == TINFER_TENSOR && given && !given->strides && given->rank &&
           is_small(given, false);
}

/* Leaving out the strides of small tensors keeps no call from its entry. */
static NOINLINE tinfer_status enter_with_strides(const rule_call *call)
{
    tinfer_value args[MAX_PARAMETERS];
    filled_tensor tensors[MOST_FILLED], *next = tensors;

    for (size_t i = 0; i < call->op->argument_count; i++) {
        args[i] = call->args[i];
        if (next == tensors + MOST_FILLED || !lacks_only_strides(&args[i]))
            continue;
        next->described = *args[i].as.tensor;
        next->described.strides = next->strides;
        for (tinfer_dim dim = next->described.rank, step = 1; dim--;) {
            next->strides[dim] = step;
            step *= next->described.sizes[dim] ? next->described.sizes[dim] : 1;
        }
        args[i].as.tensor = &next++->described;
    }
    return call->op->entry(context_or_default(context_with(call->target)), call->op, args,
                           call->result);
}

tinfer_status leave_fast_path(const rule_call *call)
{
    uint64_t tensors = call->op->tensor_arguments;

    if (tensors && lacks_only_strides(&call->args[__builtin_ctzll(tensors)]))
        return enter_with_strides(call);

    request asked = request_of(call);

    return answer_request(&asked, call->result);
}

tinfer_status end_any_form(rule_call *call, tinfer_status status)
{
    status = finish_outputs(call, status);
    if (UNLIKELY(status == TINFER_DATA_DEPENDENT) &&
        context_or_default(context_with(call->target))->names_unknown_sizes)
        return leave_fast_path(call);
    if (LIKELY(status != TINFER_NO_RULE && status != TINFER_BUFFER_TOO_SMALL))
        return end_call(call, TINFER_SOURCE_RULE, status);

    request asked = request_of(call);

    status = status == TINFER_NO_RULE ? answer_declined(call, asked.context)
                                      : end_call(call, TINFER_SOURCE_RULE, status);
    return status == TINFER_BUFFER_TOO_SMALL ? report_needed_bytes(&asked, call->result) : status;
}

int place_off_cpu(const target *asked, const tinfer_op *op, const tinfer_value *args,
                  device_bits devices)
{
    tinfer_device named;
    placement placed;

    memcpy(&named, &devices, sizeof named);
    if (named.type && !op->places && all_lie_on(op, args, named))
        return answers_for(asked, named) ? devices : -1;
    placed = place_call(op, args);
    if (placed.stray != NO_ARGUMENT || !answers_for(asked, placed.shared) ||
        !answers_for(asked, placed.results))
        return -1;
    memcpy(&devices, &placed.results, sizeof devices);
    return devices;
}

static inline bool has_small_tensors(const tinfer_op *op, const tinfer_value *args,
                                     device_bits *devices)
{
    for (uint64_t left = op->tensor_arguments; left; left &= left - 1) {
        const tinfer_value *value = &args[__builtin_ctzll(left)];

        if (LIKELY(value->tag != TINFER_LIST) ? !is_small_optional(value, devices)
                                              : !is_small_list(value, devices))
            return false;
    }
    return true;
}

__attribute__((nonnull(1))) tinfer_status enter_any_row(const tinfer_context *context,
                                                        const tinfer_op *op,
                                                        const tinfer_value *args,
                                                        tinfer_result *result)
{
    rule_call call;
    device_bits devices = 0;
    tinfer_status status;

    begin_call(&call, context, op, args, result);
    if (UNLIKELY(!types_as_given(context, op, args, call.dtypes) ||
                 !has_small_tensors(op, args, &devices) ||
                 (op->layout_argument != NO_ARGUMENT && !is_strided(&args[op->layout_argument]))))
        return leave_fast_path(&call);
    if (op->device_argument != NO_ARGUMENT)
        note_device(&args[op->device_argument], &devices);
    if (UNLIKELY(!place_fast_call(&call, devices)))
        return leave_fast_path(&call);
    status = run_shape_rule(&call);
    if (LIKELY(op->flags & OP_ENDS_FUNCTIONAL && op->return_count == 1))
        return end_functional(&call, status, 1);
    if (op->flags & OP_ENDS_FUNCTIONAL)
        return end_functional(&call, status, op->return_count);
    if (op->flags & OP_ENDS_IN_DESTINATION)
        return end_in_destination(&call, status, op->first_destination);
    return end_any_form(&call, status);
}
