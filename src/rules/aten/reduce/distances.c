/* Distances and similarities between points. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/norms.h"
#include "rules/targets/target.h"

SYMBOLIC_RULE dist(rule_call *call, tensor self, tensor other, scalar_value p)
{
    LET(difference, binary(call, self, other));
    return output_norm(call, difference, scalar_real(p), NO_LIST, false);
}

SYMBOLIC_RULE pairwise_distance(rule_call *call, tensor x1, tensor x2, double p, bool keepdim)
{
    LET(difference, binary(call, x1, x2));
    return output_norm(call, difference, p, DIMS(-1), keepdim);
}

static tinfer_status output_paired_products(rule_call *call, tensor x1, tensor x2, int64_t dim)
{
    LET(product, binary(call, x1, x2));
    return reduce_dims(call, product, DIMS(dim), false);
}

SYMBOLIC_RULE cosine_similarity(rule_call *call, tensor x1, tensor x2, int64_t dim, double eps)
{
    if (is_since(call, RELEASE(2, 12)))
        TRY(require_not_negative(call, eps, "eps"));
    return output_paired_products(call, x1, x2, dim);
}

/* Two vectors take a short cut that neither broadcasts nor reads the dim. */
SYMBOLIC_RULE linalg_vecdot(rule_call *call, tensor x, tensor y, int64_t dim)
{
    if (x->rank != 1 || y->rank != 1)
        return output_paired_products(call, x, y, dim);
    TRY(require_same_size(call, x, 0, y, 0));
    return output_dot(call, x, y, true);
}

static tinfer_status point_batches(rule_call *call, tensor x1, tensor x2, shape *batch)
{
    TRY(require_rank_at_least(call, x1, 2));
    TRY(require_rank_at_least(call, x2, 2));
    TRY(require_same_size(call, x1, -1, x2, -1));
    shape_set(batch, sizes_between(x1, 0, x1->rank - 2));
    return broadcast_into(call, batch, sizes_between(x2, 0, x2->rank - 2), x2);
}

SYMBOLIC_RULE cdist(rule_call *call, tensor x1, tensor x2, double p, optional_int compute_mode)
{
    shape sizes;

    TRY(require_not_negative(call, p, "p"));
    REQUIRE(compute_mode.value >= 0 && compute_mode.value <= 2,
            "expected compute_mode 0, 1 or 2, but got {}", compute_mode.value);
    TRY(point_batches(call, x1, x2, &sizes));
    shape_append(&sizes, DIMS(size_at(x1, -2), size_at(x2, -2)));
    return output_contiguous(call, shape_sizes(&sizes));
}

SYMBOLIC_RULE cdist_backward(rule_call *call, tensor x1, tensor x2)
{
    shape sizes;

    TRY(unchecked(point_batches(call, x1, x2, &sizes)));
    if (is_empty(x1) || is_empty(x2))
        return output_like(call, x1, NO_FORMAT);
    shape_append(&sizes, sizes_between(x1, x1->rank - 2, x1->rank));
    return output_contiguous(call, shape_sizes(&sizes));
}

SYMBOLIC_RULE euclidean_dist(rule_call *call, tensor x1, tensor x2)
{
    return unchecked(cdist(call, x1, x2, 2, NO_INT));
}

SYMBOLIC_RULE pdist(rule_call *call, tensor self, double p)
{
    tinfer_dim points;

    TRY(require_rank(call, self, 2));
    TRY(require_not_negative(call, p, "p"));
    points = self->sizes[0];
    return output_contiguous(
        call, DIMS(dim_div(call, dim_mul(call, points, dim_sub(call, points, 1)), 2)));
}

SYMBOLIC_RULE pdist_forward(rule_call *call, tensor self)
{
    TRY(require_contiguous(call, self));
    return unchecked(pdist(call, self, 2));
}

SYMBOLIC_RULE pdist_backward(rule_call *call, tensor grad, tensor self, tensor distances)
{
    LET(expected, pdist_forward(call, self));
    TRY(require_contiguous(call, distances));
    TRY(unchecked(require_sizes(call, grad, sizes_of(expected))));
    return output_contiguous(call, sizes_of(self));
}

static tinfer_status require_observation_weights(rule_call *call, optional_tensor weights,
                                                 tinfer_dim observations)
{
    if (!weights)
        return TINFER_OK;
    TRY(require_rank_between(call, weights, 0, 1));
    TRY(require_element_count(call, weights, observations));
    REQUIRE(observations > 0, "expected {a} to have a sum that is not 0", ARG(weights));
    return TINFER_OK;
}

RULE cov(rule_call *call, tensor self, optional_tensor fweights, optional_tensor aweights)
{
    tinfer_dim variables = self->rank == 2 ? self->sizes[0] : 1;
    tinfer_dim observations = self->rank ? size_at(self, -1) : 1;

    TRY(require_rank_between(call, self, 0, 2));
    TRY(require_observation_weights(call, fweights, observations));
    TRY(require_observation_weights(call, aweights, observations));
    return output_contiguous(call, variables == 1 ? NO_DIMS : DIMS(variables, variables));
}
