/* Rows looked up in a table, one by one or reduced in bags. */
#include "rules/aten/index/index.h"
#include "rules/targets/kernels.h"

enum { BAG_SUM, BAG_MEAN, BAG_MAX };

RULE embedding(rule_call *call, tensor weight, tensor indices)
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

RULE embedding_backward(rule_call *call, tensor gradient, tensor indices, tinfer_dim rows,
                        bool sparse)
{
    tinfer_dim wanted;

    if (sparse)
        return decline(call, "only strided results have rules, and this one is sparse");
    TRY(require_dim(call, gradient, -1));
    wanted = dim_mul(call, element_count(call, indices), size_at(gradient, -1));
    REQUIRE(must_equal(call, element_count(call, gradient), wanted),
            "expected {a} to have {} elements, a row for each index, but got {}", ARG(gradient),
            wanted, element_count(call, gradient));
    return output_contiguous(call, DIMS(rows, size_at(gradient, -1)));
}

RULE embedding_renormed(rule_call *call, tensor self, tensor indices)
{
    TRY(require_rank(call, self, 2));
    TRY_AS(INDEX_ERROR, require_indexable(call, self, 0, indices));
    /* Some norms of an empty row are errors. */
    TRY(unchecked(require_filled_from(call, self, 1)));
    /* A row is written only if its norm is too large. */
    if (call->op->form == FORM_IN_PLACE)
        TRY(unchecked(require_no_overlap(call, self)));
    return output_like(call, self, NO_FORMAT);
}

static tinfer_status require_sum_mode(rule_call *call, int64_t mode)
{
    REQUIRE(mode == BAG_SUM, "per_sample_weights needs mode 0 (sum), but got {}", mode);
    return TINFER_OK;
}

static tinfer_status require_mode(rule_call *call, int64_t mode)
{
    REQUIRE(mode >= BAG_SUM && mode <= BAG_MAX,
            "expected mode 0 (sum), 1 (mean) or 2 (max), but got {}", mode);
    return TINFER_OK;
}

static tinfer_status require_bags(rule_call *call, tensor weight, tensor indices, tensor offsets,
                                  int64_t mode, optional_tensor scales)
{
    TRY(require_mode(call, mode));
    TRY(require_rank(call, weight, 2));
    TRY(require_rank_between(call, indices, 1, 2));
    if (indices->rank == 2)
        return decline(call, "what the kernel makes of a matrix of indices is not known");
    TRY(require_rank(call, offsets, 1));

    if (!scales)
        return TINFER_OK;
    TRY(require_sum_mode(call, mode));
    return require_sizes(call, scales, sizes_of(indices));
}

/* The output, offset2bag, bag_size and max_indices. */
static tinfer_status output_bags(rule_call *call, tensor weight, tensor indices, tensor offsets,
                                 int64_t mode, optional_tensor scales, bool has_last_offset,
                                 int64_t padding_index, bool for_backward)
{
    tinfer_dim bags, counted;
    bool direct = false;

    TRY(resolve_lazy(call, &weight));
    if (scales)
        TRY(resolve_lazy(call, &scales));
    TRY(require_bags(call, weight, indices, offsets, mode, scales));
    REQUIRE(!has_last_offset || must_have_elements(call, offsets),
            "include_last_offset needs an offset");
    /* A last offset may leave every index out of the bags. */
    if (!has_last_offset && !is_surely_empty(offsets))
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

/* The layer makes indices and offsets contiguous, and its kernel reads them as if they were. */
RULE embedding_bag_kernel(rule_call *call, tensor weight, tensor indices, tensor offsets,
                          int64_t mode, optional_tensor scales, bool has_last_offset,
                          int64_t padding_index, bool for_backward)
{
    TRY(output_bags(call, weight, indices, offsets, mode, scales, has_last_offset, padding_index,
                    for_backward));
    if (is_expanded(call, indices) || is_expanded(call, offsets))
        return decline(call, "what the kernel reads past the end of expanded indices is not known");
    return TINFER_OK;
}

/* Whether the layer prepares for a backward pass does not depend on gradients being on. */
RULE embedding_bag(rule_call *call, tensor weight, tensor indices, tensor offsets, int64_t mode,
                   optional_tensor scales, bool has_last_offset, optional_int padding_index)
{
    TRY(require_rank(call, weight, 2));
    REQUIRE(!padding_index.given ||
                must_be_at_most(
                    call, 1,
                    dim_sub(call, weight->sizes[0],
                            padding_index.value < 0 ? ~padding_index.value : padding_index.value)),
            "padding_idx {} is out of range for {} rows", padding_index.value, weight->sizes[0]);
    return output_bags(
        call, weight, indices, offsets, mode, scales, has_last_offset, padding_index.given ? 0 : -1,
        (weight->flags | (scales ? scales->flags : 0)) & TINFER_TENSOR_REQUIRES_GRAD);
}

/* For a backward kernel that works out the bag of each index anew. */
static tinfer_status require_bag_starts(rule_call *call, tensor indices, tensor offsets)
{
    TRY(require_dim(call, indices, 0));
    TRY_AS(INDEX_ERROR, require_rank_between(call, offsets, 0, 1));
    return require_rank(call, offsets, 1);
}

/* The backward kernels pick from it with index_select, once for each index. */
static tinfer_status require_one_for_each(rule_call *call, tensor self, tensor indices)
{
    tinfer_dim count = element_count(call, indices);

    REQUIRE_AS(INDEX_ERROR, self->rank || must_equal(call, count, 1),
               "expected {a} to have a number for each of {} indices", ARG(self), count);
    return raising(
        call, TINFER_INDEX_ERROR,
        require_at_least(call, size_along(self, 0), count, "the number of bags and scales given"));
}

/* Which bags have a maximum depends on the contents of `bag_sizes`. */
static tinfer_status require_maxima(rule_call *call, tensor gradient, tensor bag_sizes,
                                    tensor max_indices)
{
    TRY(unchecked(require_rank(call, gradient, 2)));
    TRY(unchecked(require_sizes(call, max_indices, sizes_of(gradient))));
    return unchecked(require_sizes(call, bag_sizes, sizes_between(gradient, 0, 1)));
}

/* Without `offsets` this is the dense kernel alone. With them, an empty offset2bag is made anew. */
RULE embedding_bag_backward(rule_call *call, tensor gradient, tensor indices,
                            optional_tensor offsets, tensor offset2bag, tensor bag_sizes,
                            tensor max_indices, tinfer_dim rows, int64_t mode,
                            optional_tensor scales, bool sparse)
{
    bool remakes = offsets && is_empty(call, offset2bag) && !is_surely_empty(indices);

    if (sparse)
        return decline(call, "only strided results have rules, and this one is sparse");
    if (offsets) {
        TRY(require_contiguous(call, indices));
        TRY(require_contiguous(call, offsets));
        TRY(remakes ? require_bag_starts(call, indices, offsets)
                    : require_contiguous(call, offset2bag));
    }
    TRY(require_mode(call, mode));
    if (mode == BAG_MAX) {
        TRY(require_maxima(call, gradient, bag_sizes, max_indices));
        return output_contiguous(call, DIMS(rows, gradient->sizes[1]));
    }
    if (is_surely_empty(indices) || !indices->rank)
        TRY(unchecked(require_dim(call, gradient, 1)));
    TRY(require_dim(call, gradient, 1));
    TRY_AS(INDEX_ERROR, require_rank_between(call, indices, 0, 1));
    if (!remakes)
        TRY(require_one_for_each(call, offset2bag, indices));
    if (scales)
        TRY(require_one_for_each(call, scales, indices));
    if (scales && !is_empty(call, indices))
        TRY(unchecked(require_sum_mode(call, mode)));
    if (!must_be_filled_for(call, rows, indices))
        return decline(call, "what the kernel does with indices into no rows is not known");
    return output_contiguous(call, DIMS(rows, gradient->sizes[1]));
}

RULE embedding_bag_per_sample_weights_backward(rule_call *call, tensor gradient, tensor weight,
                                               tensor indices, tensor offsets, tensor offset2bag,
                                               int64_t mode)
{
    TRY(require_sum_mode(call, mode));
    TRY(require_rank(call, gradient, 2));
    TRY(require_rank(call, weight, 2));
    TRY(require_rank(call, indices, 1));
    TRY(require_same_size(call, weight, 1, gradient, 1));
    TRY(require_contiguous(call, indices));
    TRY(is_empty(call, offset2bag) && !is_surely_empty(indices)
            ? require_bag_starts(call, indices, offsets)
            : require_contiguous(call, offset2bag));
    return output_contiguous(call, sizes_of(indices));
}
