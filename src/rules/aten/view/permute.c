/* Views that put the dims in another order. */
#include "rules/aten/view/geometry.h"

HOT_RULE transposed(rule_call *call, tensor self, int64_t dim0, int64_t dim1)
{
    int first, second;
    draft result;

    TRY(wrap_dim(call, dim0, self->rank, &first));
    TRY(wrap_dim(call, dim1, self->rank, &second));
    TRY(draft_from(call, self, 0, &result));
    if (first != second) {
        copy_dim(result, first, self, second);
        copy_dim(result, second, self, first);
    }
    return finish_view(call, result, self, self->offset);
}

HOT_RULE matrix_transposed(rule_call *call, tensor self)
{
    draft result;

    if (UNLIKELY(self->rank != 2)) {
        TRY(require_rank_between(call, self, 0, 2));
        return output_alias(call, self);
    }
    TRY(begin_draft(call, 2, &result));
    copy_dim(result, 0, self, 1);
    copy_dim(result, 1, self, 0);
    return finish_view(call, result, self, self->offset);
}

HOT_RULE permuted(rule_call *call, tensor self, int_list dims)
{
    dim_set seen = 0;
    draft result;

    REQUIRE(dims.count == self->rank, "expected {} dims, the rank of {a}, but got {}", self->rank,
            ARG(self), dims.count);
    TRY(begin_draft(call, dims.count, &result));
    for (int i = 0, dim; i < dims.count; i++) {
        TRY(wrap_dim(call, dims.items[i], dims.count, &dim));
        REQUIRE(!(seen & DIM_BIT(dim)), "dim {} is listed more than once", dim);
        seen |= DIM_BIT(dim);
        copy_dim(result, i, self, dim);
    }
    return finish_view(call, result, self, self->offset);
}

RULE movedim(rule_call *call, tensor self, int_list source, int_list destination)
{
    dim_set moved, filled;
    draft result;

    REQUIRE(source.count == destination.count,
            "expected as many destinations as sources ({}), but got {}", source.count,
            destination.count);
    for (int i = 0, dim; i < source.count; i++) {
        TRY(wrap_dim(call, source.items[i], self->rank, &dim));
        TRY(wrap_dim(call, destination.items[i], self->rank, &dim));
    }
    TRY(wrap_dims(call, source, self->rank, &moved));
    TRY(wrap_dims(call, destination, self->rank, &filled));
    TRY(begin_draft(call, self->rank, &result));
    for (int i = 0; self->rank && i < source.count; i++)
        copy_dim(result, (int)(destination.items[i] + self->rank) % self->rank, self,
                 (int)(source.items[i] + self->rank) % self->rank);
    for (int i = 0; i < self->rank; i++) {
        if (filled & DIM_BIT(i))
            continue;
        copy_dim(result, i, self, __builtin_ctzll(~moved));
        moved |= moved + 1;
    }
    return finish_view(call, result, self, self->offset);
}

RULE numpy_t(rule_call *call, tensor self)
{
    draft result;

    TRY(begin_draft(call, self->rank, &result));
    for (int i = 0; i < self->rank; i++)
        copy_dim(result, i, self, self->rank - 1 - i);
    return finish_view(call, result, self, self->offset);
}

/* mT, mH and H, which still take a scalar. */
HOT_RULE matrices_transposed(rule_call *call, tensor self, bool conjugate, bool batched)
{
    if (self->rank == 0)
        return conjugate ? conjugated(call, self) : output_same(call, self);
    TRY(require_rank_between(call, self, 2, batched ? MAX_RANK : 2));
    TRY(transposed(call, self, -2, -1));
    if (conjugate && is_complex(self->dtype))
        last_output(call)->tensor.flags ^= TINFER_TENSOR_CONJUGATE;
    return TINFER_OK;
}
