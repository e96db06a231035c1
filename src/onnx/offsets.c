#include "onnx/offsets.h"

#include "onnx/lookup.h"

enum { LONGEST_TRAIL = 16 };

/* The element of `base`, if there is one, plus `offset`. */
typedef struct place {
    const graph_value *base;
    tinfer_dim offset;
} place;

static bool holds_index(const graph_value *value)
{
    return value && value->type && value->type->tag == TINFER_TENSOR &&
           (value->type->as.tensor->dtype == TINFER_I64 ||
            value->type->as.tensor->dtype == TINFER_I32);
}

static bool keeps_element(byte_string op_type)
{
    return spells(op_type, "Identity") || spells(op_type, "Squeeze") || spells(op_type, "Cast") ||
           spells(op_type, "Unsqueeze") || spells(op_type, "Reshape");
}

/* An offset that overflows is unknown. */
static tinfer_status shift(walk *state, tinfer_dim_operation operation, tinfer_dim *offset,
                           tinfer_dim by)
{
    tinfer_status status = tinfer_dim_compute(state->context, operation, *offset, by, offset, NULL);

    if (status != TINFER_OK)
        *offset = TINFER_DIM_UNKNOWN;
    return status == TINFER_NO_MEMORY ? out_of_memory(state) : TINFER_OK;
}

/* Follows a value of one element back through the nodes that add something known to it. */
static tinfer_status trace(walk *state, const graph_value *value, place *found)
{
    *found = (place){value, 0};
    for (int steps = 0; steps < LONGEST_TRAIL; steps++) {
        const Wire__Node *node = producer_of(found->base);
        const graph_value *inputs[2] = {0};
        bool adds;
        int known;

        if (!node || !node->n_input || !is_default_domain(node->domain))
            break;
        for (size_t i = 0; i < 2 && i < node->n_input; i++)
            inputs[i] = find_value(found->base->owner, node->input[i]);
        if (!holds_index(inputs[0]))
            break;
        if (keeps_element(node->op_type)) {
            found->base = inputs[0];
            continue;
        }
        adds = spells(node->op_type, "Add");
        if (!(adds || spells(node->op_type, "Sub")) || !holds_index(inputs[1]))
            break;
        known = !adds || scalar_in(*inputs[1]->type) != TINFER_DIM_UNKNOWN;
        if (scalar_in(*inputs[known]->type) == TINFER_DIM_UNKNOWN)
            break;
        TRY(shift(state, adds ? TINFER_DIM_ADD : TINFER_DIM_SUBTRACT, &found->offset,
                  scalar_in(*inputs[known]->type)));
        found->base = inputs[!known];
    }
    return TINFER_OK;
}

static tinfer_status hold_scalar(walk *state, tinfer_dim element, tinfer_value *type)
{
    tinfer_tensor *scalar;
    tinfer_value *contents;

    ALLOCATE(scalar, &state->scratch, 1);
    ALLOCATE(contents, &state->scratch, 1);
    *contents = tinfer_symint(element);
    *scalar = (tinfer_tensor){.dtype = type->as.tensor->dtype, .contents = contents};
    *type = tinfer_tensor_value(scalar);
    return TINFER_OK;
}

tinfer_status measure_range_from_start(walk *state, const scope *within, const Wire__Node *node,
                                       tinfer_value *args, bool *is_shifted)
{
    place ends[2];

    *is_shifted = false;
    if (node->n_input < 2 || !is_default_domain(node->domain) ||
        scalar_in(args[0]) != TINFER_DIM_UNKNOWN)
        return TINFER_OK;
    for (int i = 0; i < 2; i++) {
        const graph_value *value = find_value(within, node->input[i]);

        if (!holds_index(value))
            return TINFER_OK;
        TRY(trace(state, value, &ends[i]));
    }
    if (ends[0].base != ends[1].base)
        return TINFER_OK;
    *is_shifted = true;
    TRY(shift(state, TINFER_DIM_SUBTRACT, &ends[1].offset, ends[0].offset));
    TRY(hold_scalar(state, 0, &args[0]));
    return hold_scalar(state, ends[1].offset, &args[1]);
}
