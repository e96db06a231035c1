#include "rules/aten/reduce/reduce.h"

/* A change to some dims of a tensor: they get a new size, or are dropped. */
typedef struct dim_change {
    dim_set dims;
    tinfer_dim size;
    bool drops;
    int result_rank;
} dim_change;

enum { LARGEST_ITEM = 16 };

/* The short cut: one or two contiguous results in one pass, with their returns' dtypes. It gives
 * false, and no output, for symbols, a size of 0, a vast tensor or a lack of room. */
ALWAYS_INLINE bool finish_changed(rule_call *call, tensor self, dim_change change, int count)
{
    size_t rank = (size_t)change.result_rank, place = rank;
    size_t bytes = 2 * sizeof(tinfer_dim) * rank * (size_t)count;
    const tinfer_dim *sizes = self->sizes;
    tinfer_dim *first, step = 1;

    if (UNLIKELY(call->symbols || room_left(call) < bytes + (size_t)count * sizeof(tinfer_output)))
        return false;
    first = (tinfer_dim *)(void *)(call->unused - bytes);
    for (size_t i = (size_t)self->rank; i--;) {
        tinfer_dim size = sizes[i];

        if (UNLIKELY(!size))
            return false;
        if (change.dims >> i & 1) {
            if (change.drops)
                continue;
            size = change.size;
        }
        place--;
        for (size_t j = 0; j < (size_t)count; j++) {
            first[2 * j * rank + place] = size;
            first[(2 * j + 1) * rank + place] = step;
        }
        if (UNLIKELY(__builtin_mul_overflow(step, size, &step)))
            return false;
    }
    if (UNLIKELY((uint64_t)step - 1 >= INT64_MAX / LARGEST_ITEM))
        return false;
    call->unused -= bytes;
    for (int j = 0; j < count; j++, first += 2 * rank)
        push_fresh(call, (draft){first, first + rank, (int)rank}, step * item_size(call->dtypes[j]))
            ->tensor.dtype = call->dtypes[j];
    return true;
}

ALWAYS_INLINE tinfer_status output_reductions(rule_call *call, tensor self, int_list dims,
                                              bool keepdim, bool needs_elements, int count)
{
    int left = dims.count && self->rank ? self->rank - dims.count : 0;
    dim_change change = {.size = 1, .drops = !keepdim, .result_rank = keepdim ? self->rank : left};

    TRY(reduced_dims(call, self, dims, &change.dims));
    if (LIKELY(finish_changed(call, self, change, count)))
        return TINFER_OK;
    if (needs_elements)
        TRY(raising(call, dims.count ? TINFER_INDEX_ERROR : TINFER_RUNTIME_ERROR,
                    require_filled_dims(call, self, change.dims)));
    TRY(output_reduced(call, self, change.dims, keepdim));
    return count == 2 ? output_twin(call) : TINFER_OK;
}

HOT_RULE reduce_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    return output_reductions(call, self, dims, keepdim, false, 1);
}

HOT_RULE reduce_filled_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    return output_reductions(call, self, dims, keepdim, true, 1);
}

HOT_RULE reduce_filled_dims_twice(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    return output_reductions(call, self, dims, keepdim, true, 2);
}

/* argmax and argmin */
HOT_RULE reduce_to_index(rule_call *call, tensor self, int_list dim, bool keepdim)
{
    return raising(call, TINFER_INDEX_ERROR, reduce_filled_dims(call, self, dim, keepdim));
}

HOT_RULE scan_dim(rule_call *call, tensor self, int64_t dim)
{
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    if (LIKELY(finish_changed(call, self, (dim_change){.result_rank = self->rank}, 1)))
        return TINFER_OK;
    return output_contiguous(call, sizes_of(self));
}

HOT_RULE topk(rule_call *call, tensor self, tinfer_dim k, int64_t dim)
{
    draft values;
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    REQUIRE(must_be_at_most(call, 0, k) && must_be_at_most(call, k, size_along(self, along)),
            "expected k in [0, {}], but got {}", size_along(self, along), k);
    if (LIKELY(finish_changed(call, self, (dim_change){DIM_BIT(along), k, false, self->rank}, 2)))
        return TINFER_OK;
    TRY(begin_draft(call, self->rank, &values));
    for (int i = 0; i < values.rank; i++)
        values.sizes[i] = i == along ? k : self->sizes[i];
    TRY(finish_contiguous(call, values));
    return output_twin(call);
}

/* For some strides, 16-bit floats are summed in f32 and then copied, which checks for overlap. */
RULE sum_into(rule_call *call, tensor self, int_list dims, bool keepdim, tensor out)
{
    TRY(reduce_dims(call, self, dims, keepdim));
    if (out->dtype == TINFER_F16 || out->dtype == TINFER_BF16)
        return decline_expanded_destinations(call);
    return TINFER_OK;
}

RULE reduce_listed_dims(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    if (dims.given && !dims.count)
        return output_contiguous(call, sizes_of(self));
    return reduce_dims(call, self, dims, keepdim);
}

RULE reduce_dims_twice(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    TRY(reduce_dims(call, self, dims, keepdim));
    return output_twin(call);
}

/* The variances of a complex tensor's parts are added into the destination. */
RULE variance(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    TRY(reduce_dims(call, self, dims, keepdim));
    if (out_argument(call) && is_complex(self->dtype))
        return require_no_overlap(call, out_argument(call));
    return TINFER_OK;
}

/* The kernel adds back the maxima, which an empty list of dims fails to squeeze. */
RULE logsumexp(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    REQUIRE(dims.count || keepdim || !self->rank || is_empty(call, self),
            "expected at least one dim to reduce");
    return reduce_dims(call, self, dims, keepdim);
}

COLD_RULE hash_tensor(rule_call *call, tensor self, int_list dims, bool keepdim, int64_t mode)
{
    TRY(reduce_filled_dims(call, self, dims, keepdim));
    REQUIRE(mode == 0, "expected mode 0, but got {}", mode);
    return TINFER_OK;
}

COLD_RULE trace(rule_call *call, tensor self)
{
    TRY(require_rank(call, self, 2));
    return output_contiguous(call, NO_DIMS);
}

COLD_RULE trace_backward(rule_call *call, tensor grad, int_list sizes)
{
    REQUIRE(sizes.count == 2, "expected the 2 sizes of a matrix, but got {}", sizes.count);
    TRY(require_rank(call, grad, 0));
    return output_contiguous(call, sizes);
}
