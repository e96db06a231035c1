#include "infer/finish.h"

#include "rules/kit/overlap.h"

/* One tensor that an operator writes a result to. */
typedef struct destination {
    tensor described;
    int number; /* among the operator's destinations */
    uint32_t item;
    unsigned traits;
} destination;

static bool has_trait(destination written, write_trait trait)
{
    return written.traits & trait;
}

static void grow_storage(rule_call *call, tinfer_tensor *after, tensor before)
{
    after->storage_bytes =
        after->strides ? dim_max(call, storage_bytes_of(call, before), bytes_spanned(call, after))
                       : TINFER_DIM_UNKNOWN;
}

static void become_destination(rule_call *call, tinfer_output *output, destination written)
{
    output->kind = TINFER_OUTPUT_ARGUMENT;
    output->argument = (uint16_t)(call->op->first_destination + written.number);
    output->item = written.item;
    output->tensor.device = written.described->device;
    output->tensor.storage = written.described->storage;
    output->tensor.dtype = written.described->dtype;
}

static tinfer_status replace_by_last(rule_call *call, tinfer_output *output, tinfer_status status)
{
    TRY(status);
    *output = *last_output(call);
    drop_outputs_from(call, last_output(call));
    return TINFER_OK;
}

/* The sizes are the same, so the output's own arrays can take the destination's strides. */
static void keep_geometry(rule_call *call, tinfer_output *output, destination written)
{
    tensor before = written.described;
    tinfer_dim *strides = (tinfer_dim *)output->tensor.strides;

    for (int i = 0; i < before->rank; i++)
        strides[i] = before->strides[i];
    become_destination(call, output, written);
    output->tensor.flags = before->flags;
    output->tensor.offset = before->offset;
    output->tensor.storage_bytes = storage_bytes_of(call, before);
}

static tinfer_status resize_destination(rule_call *call, tinfer_output *output, destination written)
{
    bool contiguous =
        output->kind != TINFER_OUTPUT_FRESH || has_trait(written, TRAIT_RESIZED_CONTIGUOUS) ||
        (has_trait(written, TRAIT_REUSED_CONTIGUOUS) && !is_empty(call, written.described));

    if (has_trait(written, TRAIT_OVERLAP_FIRST))
        TRY(require_no_overlap(call, written.described));
    if (!output->tensor.strides && is_expanded(call, written.described) &&
        (output->tensor.rank < 0 || output->tensor.rank == written.described->rank))
        return decline(call, "{a} is expanded, and whether it is resized is not known",
                       ARG(written.described));
    if (contiguous && output->tensor.strides)
        TRY(replace_by_last(call, output, output_contiguous(call, sizes_of(&output->tensor))));
    become_destination(call, output, written);
    output->tensor.flags =
        written.described->flags | (output->tensor.flags & TINFER_TENSOR_STRIDES_UNKNOWN);
    output->tensor.offset = written.described->offset;
    grow_storage(call, &output->tensor, written.described);
    return TINFER_OK;
}

/* No kernel minds that two destinations overlap each other. */
static tinfer_status require_apart_from_inputs(rule_call *call, tensor written)
{
    const tinfer_op *op = call->op;
    uint64_t destinations = ((UINT64_C(1) << op->destination_count) - 1) << op->first_destination;
    uint64_t left = op->tensor_arguments & ~destinations;

    for (tensor input; (input = next_sharing_input(call, written, &left));)
        TRY(require_apart(call, written, input));
    return TINFER_OK;
}

static tinfer_status write_to(rule_call *call, tinfer_output *output, destination written)
{
    const tinfer_op *op = call->op;
    tensor before = written.described;

    if (op->form == FORM_IN_PLACE_VIEW) {
        become_destination(call, output, written);
        grow_storage(call, &output->tensor, before);
        return TINFER_OK;
    }
    /* A family that gives the out= argument itself, or resizes `self`, has already done what the
     * kernel does to it. */
    if (output->kind == TINFER_OUTPUT_ARGUMENT &&
        output->argument == op->first_destination + written.number &&
        (op->form == FORM_OUT || !same_sizes(call, sizes_of(before), sizes_of(&output->tensor)))) {
        grow_storage(call, &output->tensor,
                     output->tensor.storage_bytes ? &output->tensor : before);
        return TINFER_OK;
    }
    /* A generated out= form compares the dtypes first, and an undefined tensor has none. */
    REQUIRE(output->kind != TINFER_OUTPUT_UNDEFINED, "the call gives no result to write to {a}",
            ARG(before));
    if (output->kind == TINFER_OUTPUT_VALUE)
        return decline(call, "it has no result for {a}", ARG(before));
    /* Lists have no dtype rule, and are filled by copying, which wants the result's own dtype. */
    REQUIRE(op->return_count || op->form != FORM_OUT || !(op->flags & OP_ITEMWISE) ||
                output->tensor.dtype == before->dtype,
            "expected {a} to be {t}, but got {t}", ARG(before), output->tensor.dtype,
            before->dtype);
    if (op->form == FORM_IN_PLACE || has_trait(written, TRAIT_NEVER_RESIZED)) {
        if (!output->tensor.strides)
            return decline(call, "the sizes to be written to {a} are not known", ARG(before));
        TRY(require_sizes(call, before, sizes_of(&output->tensor)));
    } else if (!output->tensor.strides || has_trait(written, TRAIT_ALWAYS_RESTRIDED) ||
               !same_sizes(call, sizes_of(before), sizes_of(&output->tensor))) {
        return resize_destination(call, output, written);
    }
    /* In place, a family that gives self itself says that the kernel writes nothing. */
    if (!has_trait(written, TRAIT_MAY_OVERLAP) &&
        (op->form == FORM_OUT || output->kind != TINFER_OUTPUT_ARGUMENT))
        TRY(require_no_overlap(call, before));
    if (has_trait(written, TRAIT_APART_FROM_INPUTS))
        TRY(require_apart_from_inputs(call, before));
    REQUIRE(!has_trait(written, TRAIT_CONTIGUOUS_ONLY) || is_contiguous(call, before),
            "expected {a} to be contiguous", ARG(before));
    keep_geometry(call, output, written);
    return TINFER_OK;
}

/* An operator that returns nothing still tells of the arguments that it resizes. */
static void keep_resized_outputs(rule_call *call)
{
    tinfer_output *kept = call->result->outputs;

    for (tinfer_output *output = kept; output < call->next_output; output++) {
        const tinfer_value *argument = &call->args[output->argument];
        tensor before = argument->tag == TINFER_LIST ? argument->as.items[output->item].as.tensor
                                                     : argument->as.tensor;

        output->return_index = TINFER_NOT_RETURNED;
        if (!output->tensor.strides ||
            !same_sizes(call, sizes_of(before), sizes_of(&output->tensor)))
            *kept++ = *output;
    }
    drop_outputs_from(call, kept);
}

/* The dispatcher has the kernel write to a clone of a lazy conjugate or negation, and then copies
 * that back, which it can do for one result only. */
static tinfer_status adjust_to_lazy(rule_call *call, tensor described, int number, unsigned *traits)
{
    if (number > 0)
        return decline(call, "{a} is lazily conjugated or negated", ARG(described));
    *traits = (*traits & TRAIT_NEVER_RESIZED) | TRAIT_RESIZED_CONTIGUOUS;
    return TINFER_OK;
}

static tinfer_status require_no_lazy_items(rule_call *call)
{
    for (int i = 0; i < call->op->destination_count; i++) {
        any_value written = &call->args[call->op->first_destination + i];

        for (uint32_t j = 0; written->tag == TINFER_LIST && j < written->length; j++)
            REQUIRE(is_none(&written->as.items[j]) ||
                        !(written->as.items[j].as.tensor->flags & LAZY_FLAGS),
                    "cannot write to a list that holds a lazy conjugate or negation, as {a} does",
                    call->op->first_destination + i);
    }
    return TINFER_OK;
}

tinfer_status write_to_destinations(rule_call *call)
{
    const tinfer_op *op = call->op;
    const tinfer_value *destinations = &call->args[op->first_destination];
    tinfer_output *output = call->result->outputs;
    size_t wanted = 0;

    TRY(require_no_lazy_items(call));
    if (!op->return_count && op->form == FORM_IN_PLACE && !output_count(call))
        return TINFER_OK;
    for (int i = 0; i < op->destination_count; i++)
        wanted += destinations[i].tag == TINFER_LIST ? destinations[i].length : 1;
    REQUIRE(wanted == output_count(call), "expected {} tensors to write to, but got {}",
            (int64_t)output_count(call), (int64_t)wanted);
    for (int i = 0; i < op->destination_count; i++) {
        bool is_list = destinations[i].tag == TINFER_LIST;
        unsigned traits = op->traits ? op->table->indices[op->traits + i] : 0;

        for (uint32_t j = 0; j < (is_list ? destinations[i].length : 1); j++) {
            const tinfer_value *value = is_list ? &destinations[i].as.items[j] : &destinations[i];

            if (is_none(value))
                return decline(call, "{a} is None", op->first_destination + i);
            if (UNLIKELY(value->as.tensor->flags & LAZY_FLAGS))
                TRY(adjust_to_lazy(call, value->as.tensor, i, &traits));
            TRY(write_to(call, output++, (destination){value->as.tensor, i, j, traits}));
        }
    }
    if (!op->return_count)
        keep_resized_outputs(call);
    return TINFER_OK;
}
