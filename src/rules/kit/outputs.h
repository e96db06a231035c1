/* How a shape family gives its outputs, one after another in the schema's order. It gives sizes,
 * strides and aliasing; the engine sets the dtypes from the typing table afterwards. A negative
 * size, too high a rank and an overflow are caught here. */
#ifndef TINFER_RULES_KIT_OUTPUTS_H
#define TINFER_RULES_KIT_OUTPUTS_H

#include "rules/kit/checks.h"
#include "types/dtype.h"

/* New tensors. */
tinfer_status output_contiguous(rule_call *call, int_list sizes);
tinfer_status output_column_major(rule_call *call, int_list sizes); /* matrices, batched */
tinfer_status output_in_format(rule_call *call, int_list sizes, memory_format format);
tinfer_status output_in_order(rule_call *call, int_list sizes, const dim_order order);
tinfer_status output_strided(rule_call *call, int_list sizes, const tinfer_dim *strides);

/* As empty_like; NO_FORMAT preserves. */
tinfer_status output_like(rule_call *call, tensor self, memory_format format);

/* A second new tensor laid out as the last output, which is new too, for the second return. */
tinfer_status output_twin(rule_call *call);

/* A contiguous tensor with the sizes of `batch` and then those of `item`. */
tinfer_status output_batch(rule_call *call, int_list batch, int_list item);

/* A new tensor with unknown strides, some of whose sizes are TINFER_DIM_UNKNOWN since they depend
 * on contents. NO_LIST leaves the rank unknown too. */
tinfer_status output_data_dependent(rule_call *call, int_list sizes);

/* A view of an intermediate result that is itself new counts as new. */
tinfer_status output_view(rule_call *call, tensor base, int_list sizes, const tinfer_dim *strides,
                          tinfer_dim offset);
tinfer_status output_alias(rule_call *call, tensor base);

/* The very tensor, as `contiguous` returns it when there is nothing to do. */
tinfer_status output_same(rule_call *call, tensor self);

/* `destination` after a resize to the geometry of `wanted`, whatever its sizes were. */
tinfer_status output_argument_as(rule_call *call, tensor destination, tensor wanted);

/* For kernels that treat an out= argument differently from call to call, which a row's traits
 * cannot say. Each revises the last output, a new one, and does nothing in other forms. With the
 * first the argument stays as it is if its sizes are right; with the second it takes the output's
 * strides in any case. */
tinfer_status keep_fitting_destination(rule_call *call, bool may_overlap);
tinfer_status restride_destination(rule_call *call);

tinfer_status output_undefined(rule_call *call);

/* A return that is no tensor: a copy of `value`, or one that depends on contents. */
tinfer_status output_value(rule_call *call, tinfer_value value);
tinfer_status output_unknown_value(rule_call *call);

/* To be called before giving a list whose length the arguments choose. */
static inline tinfer_status require_output_count(rule_call *call, int64_t count)
{
    if (UNLIKELY(count > MAX_OUTPUTS))
        return over_limit(call, "{} outputs are more than the limit of {}", count, MAX_OUTPUTS);
    return TINFER_OK;
}

/* The same for a count that may be symbolic, which becomes the number that its hint gives. */
ALWAYS_INLINE tinfer_status settle_output_count(rule_call *call, tinfer_dim *count)
{
    if (UNLIKELY(dim_number(call, *count, count) != TINFER_OK))
        return decline(call, "the number of outputs depends on a symbolic size that has no hint");
    return require_output_count(call, *count);
}

static inline tinfer_output *last_output(rule_call *call)
{
    return call->next_output - 1;
}

/* The memory of dropped outputs is not used again, so that the bytes in use at the end of a call
 * are the most that it needed. */
static inline void drop_outputs_from(rule_call *call, tinfer_output *first)
{
    call->unused -= (size_t)(call->next_output - first) * sizeof *first;
    call->next_output = first;
}

/* A new tensor starts with the first return's dtype, and a view with its base's. This changes the
 * dtype of an intermediate result that needs another, or of a list's item. */
void set_output_dtype(rule_call *call, tinfer_output *output, tinfer_dtype dtype);

/* Takes the last output back, as a tensor that other families can be called on. */
tinfer_status take_output(rule_call *call, tensor *taken);

/* LET(columns, transposed(call, weight)); */
#define LET(name, family_call)                                                                     \
    tensor name;                                                                                   \
    TRY(family_call);                                                                              \
    TRY(take_output(call, &(name)))

/* Makes `*operand` what a kernel sees: the dispatcher clones a lazily conjugated or negated tensor
 * for all but views and a few products. */
tinfer_status resolve_lazy(rule_call *call, tensor *operand);

/* Hot families write an output where it will stay, rather than into a `shape` first: they begin a
 * draft, fill its sizes (for a view or finish_strided, its strides too), and finish it. */
typedef struct draft {
    tinfer_dim *sizes, *strides;
    int rank;
} draft;

COLD tinfer_status refuse_draft(rule_call *call, int rank);
tinfer_status finish_dense_slowly(rule_call *call, tinfer_dim *sizes, int rank,
                                  const uint8_t *order);
void set_view_origin(rule_call *call, tinfer_output *output, tensor base);

ALWAYS_INLINE tinfer_status begin_draft(rule_call *call, int rank, draft *begun)
{
    size_t bytes = 2 * sizeof(tinfer_dim) * (size_t)rank;

    if (UNLIKELY((unsigned)rank > MAX_RANK || room_left(call) < bytes + sizeof(tinfer_output))) {
        tinfer_status status = refuse_draft(call, rank);

        return status == TINFER_OVER_LIMIT ? status : TINFER_BUFFER_TOO_SMALL;
    }
    call->unused -= bytes;
    begun->sizes = (tinfer_dim *)(void *)call->unused;
    begun->strides = begun->sizes + rank;
    begun->rank = rank;
    return TINFER_OK;
}

/* These three begin a draft that has its sizes already. */
ALWAYS_INLINE tinfer_status begin_sized_draft(rule_call *call, int_list sizes, draft *begun)
{
    TRY(begin_draft(call, sizes.count, begun));
    for (int i = 0; i < sizes.count; i++)
        begun->sizes[i] = sizes.items[i];
    return TINFER_OK;
}

static inline tinfer_status begin_draft_like(rule_call *call, tensor self, draft *begun)
{
    return begin_sized_draft(call, sizes_of(self), begun);
}

/* `last` replaces the last sizes of `self`, which has at least that many. */
ALWAYS_INLINE tinfer_status begin_resized_draft(rule_call *call, tensor self, int_list last,
                                                draft *begun)
{
    int kept = self->rank - last.count;

    TRY(begin_draft(call, self->rank, begun));
    for (int i = 0; i < begun->rank; i++)
        begun->sizes[i] = i < kept ? self->sizes[i] : last.items[i - kept];
    return TINFER_OK;
}

ALWAYS_INLINE tinfer_output *push_fresh(rule_call *call, draft filled, tinfer_dim bytes)
{
    tinfer_output *output = call->next_output++;

    *output = (tinfer_output){.tensor = {.dtype = call->dtypes[0],
                                         .device = call->device,
                                         .rank = filled.rank,
                                         .sizes = filled.sizes,
                                         .strides = filled.strides,
                                         .storage_bytes = bytes}};
    return output;
}

/* Takes the draft's sizes from `sizes`, which may be its own. A null `order` is that of rows. */
ALWAYS_INLINE tinfer_status finish_dense(rule_call *call, draft begun, const tinfer_dim *sizes,
                                         const uint8_t *order)
{
    /* Nothing wraps while the sizes and their products have 31 bits; a symbol has more. */
    uint64_t step = 1, elements = 1, bits = 0;

    for (size_t rank = (size_t)begun.rank, i = rank; i--;) {
        size_t dim = order ? order[rank - 1 - i] : i;
        uint64_t size = (uint64_t)sizes[dim];

        begun.sizes[dim] = (tinfer_dim)size;
        begun.strides[dim] = (tinfer_dim)step;
        step *= size + !size;
        elements *= size;
        bits |= size | step;
    }
    if (UNLIKELY(bits >> 31))
        return finish_dense_slowly(call, begun.sizes, begun.rank, order);
    push_fresh(call, begun, (tinfer_dim)elements * item_size(call->dtypes[0]));
    return TINFER_OK;
}

ALWAYS_INLINE tinfer_status finish_contiguous(rule_call *call, draft filled)
{
    return finish_dense(call, filled, filled.sizes, NULL);
}

/* Where `self` has numbers for sizes, elements, and the very strides of a new tensor, this fills
 * the draft as its twin and finishes it. */
ALWAYS_INLINE bool finish_if_packed(rule_call *call, tensor self, draft begun)
{
    const tinfer_dim *sizes = self->sizes, *strides = self->strides;
    tinfer_dim step = 1;

    if (UNLIKELY(call->symbols))
        return false;
    for (size_t i = (size_t)begun.rank; i--;) {
        if (UNLIKELY(strides[i] != step))
            return false;
        begun.strides[i] = step;
        begun.sizes[i] = sizes[i];
        /* Only an intermediate result can wrap, and its overflow is already noted. */
        step = (tinfer_dim)((uint64_t)step * (uint64_t)sizes[i]);
    }
    if (UNLIKELY(!step || __builtin_mul_overflow(step, item_size(call->dtypes[0]), &step)))
        return false;
    push_fresh(call, begun, step);
    return true;
}

tinfer_status finish_strided(rule_call *call, draft filled);

/* Unlike output_view, this trusts that the geometry is valid. */
ALWAYS_INLINE tinfer_status finish_view(rule_call *call, draft filled, tensor base,
                                        tinfer_dim offset)
{
    tinfer_output *output = call->next_output++;
    tinfer_dim bytes = storage_bytes_of(call, base);

    /* An initialiser would have the compiler put the first fields together byte by byte. */
    memcpy(&output->tensor, base, sizeof *base);
    memset(&output->kind, 0, sizeof *output - offsetof(tinfer_output, kind));
    output->kind = TINFER_OUTPUT_VIEW;
    output->tensor.flags &= LAZY_FLAGS;
    output->tensor.rank = filled.rank;
    output->tensor.sizes = filled.sizes;
    output->tensor.strides = filled.strides;
    output->tensor.offset = offset;
    output->tensor.storage_bytes = bytes;
    output->tensor.contents = NULL;
    if (UNLIKELY(base != call->args[0].as.tensor))
        set_view_origin(call, output, base);
    return TINFER_OK;
}

#endif
