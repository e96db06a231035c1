#include "rules/kit/outputs.h"

#include "types/value.h"

tinfer_status refuse_draft(rule_call *call, int rank)
{
    if (rank < 0 || rank > MAX_RANK)
        return over_limit(call, "a result of rank {} passes the limit of {}", rank, MAX_RANK);
    return TINFER_BUFFER_TOO_SMALL;
}

ALWAYS_INLINE void copy_geometry(draft begun, const tinfer_dim *sizes, const tinfer_dim *strides)
{
    FOR_ANY_ORDER(i, begun.rank, {
        begun.sizes[i] = sizes[i];
        begun.strides[i] = strides[i];
    });
}

ALWAYS_INLINE tinfer_status draft_with_strides(rule_call *call, int_list sizes,
                                               const tinfer_dim *strides, draft *begun)
{
    TRY(begin_draft(call, sizes.count, begun));
    copy_geometry(*begun, sizes.items, strides);
    return TINFER_OK;
}

/* Most results have numbers for dims, none negative and none so large that anything overflows. For
 * those this gives the elements that they span, in one pass with no branch; else it gives -1. */
ALWAYS_INLINE tinfer_dim span_if_modest(const rule_call *call, draft filled)
{
    enum { MODEST_BITS = 26 }; /* MAX_RANK products of two such, times an item's bytes, fit */
    uint64_t dims = 0, counts = 0, elements = 1, span = 1;
    bool is_empty = false;

    for (int i = 0; i < filled.rank; i++) {
        uint64_t size = (uint64_t)filled.sizes[i], stride = (uint64_t)filled.strides[i];

        dims |= size | stride;
        counts |= elements *= size + !size;
        span += (size - 1) * stride;
        is_empty |= !size;
    }
    if (UNLIKELY(call->symbols || (dims | counts) >> MODEST_BITS))
        return -1;
    return is_empty ? 0 : (tinfer_dim)span;
}

static inline tinfer_status require_size_not_negative(rule_call *call, const tinfer_dim *sizes,
                                                      int dim)
{
    REQUIRE(must_be_at_most(call, 0, sizes[dim]),
            "the result would have the negative size {} at dim {}", sizes[dim], dim);
    return TINFER_OK;
}

static NOINLINE tinfer_status require_valid_geometry(rule_call *call, draft filled)
{
    tinfer_dim elements = 1;

    for (int i = 0; i < filled.rank; i++) {
        TRY(require_size_not_negative(call, filled.sizes, i));
        REQUIRE(filled.strides[i] >= 0 || (call->symbols && !is_number(filled.strides[i])),
                "the result would have the negative stride {} at dim {}", filled.strides[i], i);
        if (filled.sizes[i] > 0)
            elements = dim_mul(call, elements, filled.sizes[i]);
    }
    return TINFER_OK;
}

tinfer_status finish_strided(rule_call *call, draft filled)
{
    tinfer_dim span = span_if_modest(call, filled);
    tinfer_output *output;

    if (LIKELY(span >= 0)) {
        push_fresh(call, filled, span * item_size(call->dtypes[0]));
        return TINFER_OK;
    }
    TRY(require_valid_geometry(call, filled));
    output = push_fresh(call, filled, 0);
    output->tensor.storage_bytes = bytes_spanned(call, &output->tensor);
    return TINFER_OK;
}

tinfer_status finish_dense_slowly(rule_call *call, tinfer_dim *sizes, int rank,
                                  const uint8_t *order)
{
    draft filled = {sizes, sizes + rank, rank};
    tinfer_dim step = 1;
    bool has_elements = true;

    for (int i = 0; i < rank; i++) {
        int dim = order ? order[i] : rank - 1 - i;

        TRY(require_size_not_negative(call, sizes, dim));
        filled.strides[dim] = step;
        if (sizes[dim])
            step = dim_mul(call, step, sizes[dim]);
        else
            has_elements = false;
    }
    push_fresh(call, filled, has_elements ? dim_mul(call, step, item_size(call->dtypes[0])) : 0);
    return TINFER_OK;
}

tinfer_status output_contiguous(rule_call *call, int_list sizes)
{
    draft result;

    TRY(begin_draft(call, sizes.count, &result));
    return finish_dense(call, result, sizes.items, NULL);
}

__attribute__((nonnull(3))) tinfer_status output_in_order(rule_call *call, int_list sizes,
                                                          const dim_order order)
{
    draft result;

    TRY(begin_draft(call, sizes.count, &result));
    return finish_dense(call, result, sizes.items, order);
}

tinfer_status output_column_major(rule_call *call, int_list sizes)
{
    int rows = sizes.count - 2, columns = sizes.count - 1;
    tinfer_dim *strides;

    TRY(output_contiguous(call, sizes));
    if (rows < 0)
        return TINFER_OK;
    strides = (tinfer_dim *)last_output(call)->tensor.strides;
    strides[columns] = sizes.items[rows] ? sizes.items[rows] : 1;
    strides[rows] = 1;
    return TINFER_OK;
}

tinfer_status output_in_format(rule_call *call, int_list sizes, memory_format format)
{
    dim_order order;

    if (format == TINFER_CONTIGUOUS_FORMAT || format == NO_FORMAT)
        return output_contiguous(call, sizes);
    REQUIRE(format != TINFER_PRESERVE_FORMAT, "preserve_format has nothing to preserve here");
    REQUIRE(format == channels_last_format(sizes.count),
            "expected rank {} for this channels-last format, but got {}",
            format == TINFER_CHANNELS_LAST ? 4 : 5, sizes.count);
    channels_last_order(sizes.count, order);
    return output_in_order(call, sizes, order);
}

tinfer_status output_strided(rule_call *call, int_list sizes, const tinfer_dim *strides)
{
    draft result;

    TRY(draft_with_strides(call, sizes, strides, &result));
    return finish_strided(call, result);
}

tinfer_status output_like(rule_call *call, tensor self, memory_format format)
{
    dim_order order;
    draft result;

    if (format != NO_FORMAT && format != TINFER_PRESERVE_FORMAT)
        return output_in_format(call, sizes_of(self), format);
    TRY(begin_draft(call, self->rank, &result));
    if (LIKELY(finish_if_packed(call, self, result)))
        return TINFER_OK;
    if (!is_surely_dense(call, self)) {
        iteration_order(call, sizes_of(self), &self, 1, order);
        return finish_dense(call, result, self->sizes, order);
    }
    copy_geometry(result, self->sizes, self->strides);
    return finish_strided(call, result);
}

tinfer_status output_twin(rule_call *call)
{
    const tinfer_tensor *first = &last_output(call)->tensor;
    draft twin;

    /* Nothing changes the dims of a functional operator's outputs, so the two can share them. */
    if (LIKELY(call->op->form == FORM_FUNCTIONAL && room_left(call) >= sizeof(tinfer_output))) {
        *call->next_output = *last_output(call);
        call->next_output++;
        return TINFER_OK;
    }
    TRY(begin_draft(call, first->rank, &twin));
    copy_geometry(twin, first->sizes, first->strides);
    push_fresh(call, twin, first->storage_bytes)->tensor.dtype = first->dtype;
    return TINFER_OK;
}

tinfer_status output_batch(rule_call *call, int_list batch, int_list item)
{
    draft result;

    TRY(begin_draft(call, batch.count + item.count, &result));
    for (int i = 0; i < result.rank; i++)
        result.sizes[i] = i < batch.count ? batch.items[i] : item.items[i - batch.count];
    return finish_contiguous(call, result);
}

tinfer_status output_data_dependent(rule_call *call, int_list sizes)
{
    tinfer_tensor *partial;
    draft result;

    TRY(begin_sized_draft(call, sizes, &result));
    partial = &push_fresh(call, result, TINFER_DIM_UNKNOWN)->tensor;
    partial->rank = sizes.given ? sizes.count : TINFER_RANK_UNKNOWN;
    partial->flags = TINFER_TENSOR_STRIDES_UNKNOWN;
    partial->strides = NULL;
    call->notes |= NOTE_DATA_DEPENDENT;
    return TINFER_OK;
}

void set_view_origin(rule_call *call, tinfer_output *output, tensor base)
{
    int argument = argument_of(call, base, &output->item);

    output->kind = argument < 0 ? TINFER_OUTPUT_FRESH : TINFER_OUTPUT_VIEW;
    output->argument = argument < 0 ? 0 : (uint16_t)argument;
}

tinfer_status output_view(rule_call *call, tensor base, int_list sizes, const tinfer_dim *strides,
                          tinfer_dim offset)
{
    draft result;

    TRY(draft_with_strides(call, sizes, strides, &result));
    if (UNLIKELY(span_if_modest(call, result) < 0))
        TRY(require_valid_geometry(call, result));
    return finish_view(call, result, base, offset);
}

tinfer_status output_alias(rule_call *call, tensor base)
{
    draft result;

    TRY(draft_with_strides(call, sizes_of(base), base->strides, &result));
    return finish_view(call, result, base, base->offset);
}

tinfer_status output_same(rule_call *call, tensor self)
{
    TRY(output_alias(call, self));
    if (self->flags & TENSOR_INTERMEDIATE)
        last_output(call)->kind = ((const tinfer_output *)self)->kind;
    else if (last_output(call)->kind == TINFER_OUTPUT_VIEW)
        last_output(call)->kind = TINFER_OUTPUT_ARGUMENT;
    return TINFER_OK;
}

tinfer_status output_argument_as(rule_call *call, tensor destination, tensor wanted)
{
    TRY(output_view(call, destination, sizes_of(wanted), wanted->strides, destination->offset));
    last_output(call)->kind = TINFER_OUTPUT_ARGUMENT;
    return TINFER_OK;
}

static tinfer_status output_no_tensor(rule_call *call, tinfer_output_kind kind,
                                      const tinfer_value *value)
{
    if (room_left(call) < sizeof(tinfer_output))
        return TINFER_BUFFER_TOO_SMALL;
    *call->next_output++ = (tinfer_output){.kind = (uint8_t)kind, .value = value};
    return TINFER_OK;
}

static optional_tensor last_destination(rule_call *call)
{
    return out_argument_at(call, (int)(last_output(call) - call->result->outputs));
}

tinfer_status keep_fitting_destination(rule_call *call, bool may_overlap)
{
    optional_tensor destination = last_destination(call);

    if (!destination ||
        !same_sizes(call, sizes_of(destination), sizes_of(&last_output(call)->tensor)))
        return TINFER_OK;
    if (!may_overlap)
        TRY(require_no_overlap(call, destination));
    drop_outputs_from(call, last_output(call));
    return output_same(call, destination);
}

tinfer_status restride_destination(rule_call *call)
{
    optional_tensor destination = last_destination(call);
    tensor wanted;

    if (!destination)
        return TINFER_OK;
    TRY(take_output(call, &wanted));
    return output_argument_as(call, destination, wanted);
}

tinfer_status output_undefined(rule_call *call)
{
    return output_no_tensor(call, TINFER_OUTPUT_UNDEFINED, NULL);
}

tinfer_status output_value(rule_call *call, tinfer_value value)
{
    tinfer_value *copy = reserve(call, sizeof value + value_deep_size(value));
    char *cursor;

    if (!copy)
        return TINFER_BUFFER_TOO_SMALL;
    cursor = (char *)(copy + 1);
    *copy = value_copy_into(value, &cursor);
    return output_no_tensor(call, TINFER_OUTPUT_VALUE, copy);
}

tinfer_status output_unknown_value(rule_call *call)
{
    call->notes |= NOTE_DATA_DEPENDENT;
    return output_no_tensor(call, TINFER_OUTPUT_VALUE, NULL);
}

void set_output_dtype(rule_call *call, tinfer_output *output, tinfer_dtype dtype)
{
    tinfer_tensor *changed = &output->tensor;
    tinfer_dim old_size = item_size(changed->dtype);

    changed->dtype = dtype;
    if (output->kind != TINFER_OUTPUT_FRESH || changed->storage_bytes == TINFER_DIM_UNKNOWN)
        return;
    /* Item sizes are powers of two, and a shift is much faster than a division. */
    if (!old_size)
        changed->storage_bytes = bytes_spanned(call, changed);
    else
        changed->storage_bytes =
            dim_mul(call,
                    call->symbols ? dim_div(call, changed->storage_bytes, old_size)
                                  : changed->storage_bytes >> __builtin_ctzll((uint64_t)old_size),
                    item_size(dtype));
}

tinfer_status take_output(rule_call *call, tensor *taken)
{
    const tinfer_output last = *--call->next_output; /* its new place may overlap the old */
    tinfer_output *kept;

    if (!last.tensor.strides)
        return decline(call, "a step along the way has no known result");
    call->unused -= sizeof last;
    kept = (tinfer_output *)(void *)call->unused;
    *kept = last;
    kept->tensor.flags |= TENSOR_INTERMEDIATE;
    *taken = &kept->tensor;
    return TINFER_OK;
}

tinfer_status resolve_lazy(rule_call *call, tensor *operand)
{
    if (LIKELY(!((*operand)->flags & LAZY_FLAGS)))
        return TINFER_OK;
    TRY(output_like(call, *operand, NO_FORMAT));
    set_output_dtype(call, last_output(call), (*operand)->dtype);
    return take_output(call, operand);
}
