/* Memory layouts: PyTorch's tests on strides, and the strides that it gives new tensors. */
#ifndef TINFER_RULES_KIT_LAYOUT_H
#define TINFER_RULES_KIT_LAYOUT_H

#include "rules/kit/shape.h"
#include "types/dtype.h"

/* A dimension order lists the dims from the innermost to the outermost. */
typedef uint8_t dim_order[MAX_RANK];

/* Whether a dim that counts has another stride than `step`. With symbols, the last test records
 * that the two were taken to differ. */
ALWAYS_INLINE bool breaks_run(rule_call *call, tensor self, int dim, tinfer_dim step)
{
    return self->strides[dim] != step && !dim_equal(call, self->sizes[dim], 1) &&
           !dim_equal(call, self->strides[dim], step);
}

static inline bool is_contiguous(rule_call *call, tensor self)
{
    tinfer_dim step = 1;

    for (int i = self->rank - 1; i >= 0; i--) {
        if (breaks_run(call, self, i, step))
            return is_empty(call, self);
        step = dim_mul(call, step, self->sizes[i]);
    }
    return true;
}

/* Tensor::is_contiguous(format) */
bool is_contiguous_in(rule_call *call, tensor self, memory_format format);

/* These three ask nothing of symbols, and so are false where only some bindings make them true.
 * They suit short cuts, whose long way gives the same in those cases. */
bool is_surely_contiguous_in(rule_call *call, tensor self, memory_format format);
bool is_surely_dense(rule_call *call, tensor self); /* Tensor::is_non_overlapping_and_dense */
bool is_packed(rule_call *call, tensor self);       /* it has the very strides of a new tensor */

/* Tensor::suggest_memory_format */
memory_format suggested_format(rule_call *call, tensor self);

/* The channels-last format of a rank, or the contiguous one where it has none. */
static inline memory_format channels_last_format(int rank)
{
    return rank == 4   ? TINFER_CHANNELS_LAST
           : rank == 5 ? TINFER_CHANNELS_LAST_3D
                       : TINFER_CONTIGUOUS_FORMAT;
}

static inline bool is_expanded(rule_call *call, tensor self)
{
    for (int i = 0; i < self->rank; i++)
        if (self->strides[i] == 0 && dim_less(call, 1, self->sizes[i]))
            return !is_empty(call, self);
    return false;
}

/* The flags of a view whose values are yet to be conjugated or negated. */
enum { LAZY_FLAGS = TINFER_TENSOR_CONJUGATE | TINFER_TENSOR_NEGATIVE };

/* The bytes that a storage needs to hold this geometry, offset included. */
tinfer_dim bytes_spanned(rule_call *call, tensor self);

/* The engine has checked that an argument's bytes do not overflow. */
static inline tinfer_dim storage_bytes_of(rule_call *call, tensor self)
{
    uint64_t span = (uint64_t)self->offset + 1;

    if (LIKELY(self->storage_bytes))
        return self->storage_bytes;
    if (UNLIKELY(call->symbols))
        return bytes_spanned(call, self);
    for (int i = self->rank; i--;) {
        if (UNLIKELY(self->sizes[i] == 0))
            return 0;
        span += (uint64_t)(self->sizes[i] - 1) * (uint64_t)self->strides[i];
    }
    return (tinfer_dim)(span * (uint64_t)item_size(self->dtype));
}

/* TensorIterator's order for an output of `sizes`: the first operand that tells two dims apart
 * decides between them. The operands broadcast to `sizes`. */
void iteration_order(rule_call *call, int_list sizes, const tensor *operands, int count,
                     dim_order order);

void channels_last_order(int rank, dim_order order);

/* Dense strides in that order. */
void strides_in_order(rule_call *call, int_list sizes, const dim_order order, tinfer_dim *strides);

#endif
