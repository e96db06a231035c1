/* Distances and similarities between points. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/norms.h"
#include "rules/aten/view/view.h"
#include "rules/targets/target.h"

RULE dist(rule_call *call, tensor self, tensor other, scalar_value p)
{
    LET(difference, binary(call, self, other));
    return output_norm(call, difference, scalar_number(call, p), NO_LIST, false);
}

RULE pairwise_distance(rule_call *call, tensor x1, tensor x2, double p, bool keepdim)
{
    LET(difference, binary(call, x1, x2));
    return output_norm(call, difference, p, DIMS(-1), keepdim);
}

static tinfer_status output_paired_products(rule_call *call, tensor x1, tensor x2, int64_t dim)
{
    LET(product, binary(call, x1, x2));
    return reduce_dims(call, product, DIMS(dim), false);
}

RULE cosine_similarity(rule_call *call, tensor x1, tensor x2, int64_t dim, double eps)
{
    if (is_since(call, RELEASE(2, 12)))
        TRY(require_not_negative(call, eps, "eps"));
    return output_paired_products(call, x1, x2, dim);
}

/* Two vectors take a short cut that neither broadcasts nor reads the dim. */
RULE linalg_vecdot(rule_call *call, tensor x, tensor y, int64_t dim)
{
    if (x->rank != 1 || y->rank != 1)
        return output_paired_products(call, x, y, dim);
    TRY(require_same_size(call, x, 0, y, 0));
    return output_dot(call, x, y, true);
}

static tinfer_status point_batches(rule_call *call, tensor x1, tensor x2, shape *batch)
{
    shape_set(batch, sizes_between(x1, 0, x1->rank - 2));
    return broadcast_into(call, batch, sizes_between(x2, 0, x2->rank - 2), x2);
}

RULE cdist(rule_call *call, tensor x1, tensor x2, double p, optional_int compute_mode)
{
    shape sizes;

    TRY(require_not_negative(call, p, "p"));
    REQUIRE(compute_mode.value >= 0 && compute_mode.value <= 2,
            "expected compute_mode 0, 1 or 2, but got {}", compute_mode.value);
    TRY(require_rank_at_least(call, x1, 2));
    TRY(require_rank_at_least(call, x2, 2));
    TRY(require_same_size(call, x1, -1, x2, -1));
    TRY(point_batches(call, x1, x2, &sizes));
    shape_append(&sizes, DIMS(size_at(x1, -2), size_at(x2, -2)));
    return output_contiguous(call, shape_sizes(&sizes));
}

/* Unlike the forward kernel, this one does not compare the points' lengths. */
RULE cdist_backward(rule_call *call, tensor grad, tensor x1, tensor x2, double p, tensor distances)
{
    shape sizes;

    TRY(require_dim(call, x1, -2));
    TRY(require_dim(call, x2, -2));
    TRY(point_batches(call, x1, x2, &sizes));
    if (is_empty(call, x1) ||
        dim_equal(call, product_of(call, sizes_between(x2, 0, x2->rank - 1)), 0))
        return output_like(call, x1, NO_FORMAT);
    /* The gradient of a count is 0, for which nothing is read. */
    if (p != 0) {
        TRY(require_same_dtype(call, x1, x2));
        TRY(require_same_dtype(call, x1, grad));
        TRY(require_same_dtype(call, x1, distances));
    }
    shape_append(&sizes, sizes_between(x1, x1->rank - 2, x1->rank));
    return output_contiguous(call, shape_sizes(&sizes));
}

RULE euclidean_dist(rule_call *call, tensor x1, tensor x2)
{
    shape sizes;

    TRY(require_rank_at_least(call, x2, 2));
    LET(columns, transposed(call, x2, -2, -1));
    TRY(matmul_sizes(call, x1, columns, &sizes));
    return output_contiguous(call, shape_sizes(&sizes));
}

static tinfer_status output_pair_distances(rule_call *call, tinfer_dim points)
{
    return output_contiguous(
        call, DIMS(dim_div(call, dim_mul(call, points, dim_sub(call, points, 1)), 2)));
}

RULE pdist(rule_call *call, tensor self, double p)
{
    TRY(require_rank(call, self, 2));
    TRY(require_not_negative(call, p, "p"));
    return output_pair_distances(call, self->sizes[0]);
}

RULE pdist_forward(rule_call *call, tensor self)
{
    TRY(require_contiguous(call, self));
    TRY(require_dim(call, self, 0));
    if (self->rank == 1 && dim_less(call, 1, self->sizes[0]))
        return require_dim(call, self, 1);
    if (is_surely_empty(self))
        TRY(unchecked(require_rank_between(call, self, 1, 2)));
    return output_pair_distances(call, self->sizes[0]);
}

RULE pdist_backward(rule_call *call, tensor grad, tensor self, double p, tensor distances)
{
    TRY(require_contiguous(call, self));
    TRY(require_contiguous(call, distances));
    if (p != 0) {
        TRY(require_dim(call, self, 1));
        TRY(require_dim(call, grad, 0));
    }
    return output_contiguous(call, sizes_of(self));
}

static tinfer_status require_observation_weights(rule_call *call, optional_tensor weights,
                                                 tinfer_dim observations)
{
    if (!weights)
        return TINFER_OK;
    TRY(require_rank_between(call, weights, 0, 1));
    TRY(require_element_count(call, weights, observations));
    REQUIRE(must_be_filled(call, observations), "expected {a} to have a sum that is not 0",
            ARG(weights));
    return TINFER_OK;
}

COLD_RULE cov(rule_call *call, tensor self, optional_tensor fweights, optional_tensor aweights)
{
    tinfer_dim variables = self->rank == 2 ? self->sizes[0] : 1;
    tinfer_dim observations = self->rank ? size_at(self, -1) : 1;

    TRY(require_rank_between(call, self, 0, 2));
    TRY(require_observation_weights(call, fweights, observations));
    TRY(require_observation_weights(call, aweights, observations));
    return output_contiguous(call,
                             dim_equal(call, variables, 1) ? NO_DIMS : DIMS(variables, variables));
}
