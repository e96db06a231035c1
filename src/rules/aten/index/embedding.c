/* Rows looked up in a table, one by one or reduced in bags. */
#include "rules/aten/index/index.h"
#include "rules/targets/kernels.h"

enum { BAG_SUM, BAG_MEAN, BAG_MAX };

SYMBOLIC_RULE embedding(rule_call *call, tensor weight, tensor indices)
{
    draft result;

    TRY(require_rank(call, weight, 2));
    TRY(require_indexable(call, weight, 0, indices));
    TRY(begin_draft(call, indices->rank + 1, &result));
    for (int i = 0; i < indices->rank; i++)
        result.sizes[i] = indices->sizes[i];
    result.sizes[indices->rank] = weight->sizes[1];
    return finish_contiguous(call, result);
}

SYMBOLIC_RULE embedding_backward(rule_call *call, tensor gradient, tensor indices, tinfer_dim rows,
                                 bool sparse)
{
    tinfer_dim wanted;

    if (sparse)
        return decline(call, "the result is sparse");
    TRY(require_dim(call, gradient, -1));
    wanted = dim_mul(call, element_count(call, indices), size_at(gradient, -1));
    REQUIRE(must_equal(call, element_count(call, gradient), wanted),
            "expected {a} to have {} elements, a row for each index, but got {}", ARG(gradient),
            wanted, element_count(call, gradient));
    return output_contiguous(call, DIMS(rows, size_at(gradient, -1)));
}

SYMBOLIC_RULE embedding_renormed(rule_call *call, tensor self, tensor indices)
{
    TRY(require_rank(call, self, 2));
    TRY_AS(INDEX_ERROR, require_indexable(call, self, 0, indices));
    return output_like(call, self, NO_FORMAT);
}

static tinfer_status require_sum_mode(rule_call *call, int64_t mode)
{
    REQUIRE(mode == BAG_SUM, "per_sample_weights needs mode 0 (sum), but got {}", mode);
    return TINFER_OK;
}

static tinfer_status require_bags(rule_call *call, tensor weight, tensor indices, tensor offsets,
                                  int64_t mode, optional_tensor scales)
{
    REQUIRE(mode >= BAG_SUM && mode <= BAG_MAX,
            "expected mode 0 (sum), 1 (mean) or 2 (max), but got {}", mode);
    TRY(require_rank(call, weight, 2));
    TRY(require_rank_between(call, indices, 1, 2));
    if (indices->rank == 2)
        return decline(call, "the kernel takes a matrix of indices for a vector, unchecked");
    TRY(require_rank(call, offsets, 1));

    if (!scales)
        return TINFER_OK;
    TRY(require_sum_mode(call, mode));
    return require_sizes(call, scales, sizes_of(indices));
}

/* The output, offset2bag, bag_size and max_indices. */
SYMBOLIC_RULE embedding_bag_kernel(rule_call *call, tensor weight, tensor indices, tensor offsets,
                                   int64_t mode, optional_tensor scales, bool has_last_offset,
                                   int64_t padding_index, bool for_backward)
{
    tinfer_dim bags, counted;
    bool direct = false;

    TRY(resolve_lazy(call, &weight));
    if (scales)
        TRY(resolve_lazy(call, &scales));
    TRY(require_bags(call, weight, indices, offsets, mode, scales));
    REQUIRE(!has_last_offset || !is_empty(offsets), "include_last_offset needs an offset");
    /* A last offset may leave every index out of the bags. */
    if (!has_last_offset && !is_empty(offsets))
        TRY(require_indexable(call, weight, 0, indices));
    bags = dim_sub(call, offsets->sizes[0], has_last_offset);
    counted = for_backward || mode != BAG_SUM ? bags : offsets->sizes[0];
    if (mode == BAG_SUM && padding_index < 0)
        TRY(ask_device(call, sums_bags_directly, weight, scales, &direct));
    TRY(output_contiguous(call, DIMS(bags, weight->sizes[1])));
    TRY(output_contiguous(call, direct ? DIMS(0) : sizes_of(indices)));
    TRY(output_contiguous(call, DIMS(counted)));
    return output_contiguous(call, mode == BAG_MAX ? DIMS(bags, weight->sizes[1]) : DIMS(counted));
}

/* Whether the layer prepares for a backward pass does not depend on gradients being on. */
SYMBOLIC_RULE embedding_bag(rule_call *call, tensor weight, tensor indices, tensor offsets,
                            int64_t mode, optional_tensor scales, bool has_last_offset,
                            optional_int padding_index)
{
    TRY(require_rank(call, weight, 2));
    REQUIRE(!padding_index.given ||
                must_be_at_most(
                    call, 1,
                    dim_sub(call, weight->sizes[0],
                            padding_index.value < 0 ? ~padding_index.value : padding_index.value)),
            "padding_idx {} is out of range for {} rows", padding_index.value, weight->sizes[0]);
    return embedding_bag_kernel(
        call, weight, indices, offsets, mode, scales, has_last_offset, padding_index.given ? 0 : -1,
        (weight->flags | (scales ? scales->flags : 0)) & TINFER_TENSOR_REQUIRES_GRAD);
}

static bool is_vector_of(rule_call *call, tensor self, tinfer_dim size)
{
    return same_sizes(call, sizes_of(self), DIMS(size)) && is_contiguous(call, self);
}

/* An empty offset2bag is made anew from the offsets. */
static bool maps_indices_to_bags(rule_call *call, tensor gradient, tensor indices,
                                 optional_tensor offsets, tensor offset2bag)
{
    if (gradient->rank != 2 || indices->rank != 1 ||
        (gradient->sizes[0] == 0 && !is_empty(indices)))
        return false;
    if (offsets && (offsets->rank != 1 || !is_contiguous(call, offsets)))
        return false;
    return is_contiguous(call, indices) &&
           (is_vector_of(call, offset2bag, indices->sizes[0]) ||
            (offsets && is_empty(offset2bag) && !is_empty(offsets)));
}

/* The backward kernels check little, and read out of bounds where sizes do not fit. */
static tinfer_status decline_unlike_forward(rule_call *call)
{
    return decline(call, "the arguments are not as the forward operator gives them");
}

SYMBOLIC_RULE embedding_bag_backward(rule_call *call, tensor gradient, tensor indices,
                                     optional_tensor offsets, tensor offset2bag, tensor bag_sizes,
                                     tensor max_indices, tinfer_dim rows, int64_t mode,
                                     optional_tensor scales, bool sparse)
{
    if (sparse)
        return decline(call, "the result is sparse");
    if (!maps_indices_to_bags(call, gradient, indices, offsets, offset2bag) || mode < BAG_SUM ||
        mode > BAG_MAX || (rows == 0 && !is_empty(indices)) ||
        (scales && (mode != BAG_SUM || !same_sizes(call, sizes_of(scales), sizes_of(indices)))) ||
        (mode != BAG_SUM && !is_vector_of(call, bag_sizes, gradient->sizes[0])) ||
        (mode == BAG_MAX && !same_sizes(call, sizes_of(max_indices), sizes_of(gradient))))
        return decline_unlike_forward(call);
    return output_contiguous(call, DIMS(rows, gradient->sizes[1]));
}

SYMBOLIC_RULE embedding_bag_per_sample_weights_backward(rule_call *call, tensor gradient,
                                                        tensor weight, tensor indices,
                                                        tensor offsets, tensor offset2bag,
                                                        int64_t mode)
{
    TRY(require_sum_mode(call, mode));
    TRY(require_rank(call, gradient, 2));
    TRY(require_rank(call, weight, 2));
    TRY(require_rank(call, indices, 1));
    TRY(require_same_size(call, weight, 1, gradient, 1));
    if (!maps_indices_to_bags(call, gradient, indices, offsets, offset2bag))
        return decline_unlike_forward(call);
    return output_contiguous(call, sizes_of(indices));
}
