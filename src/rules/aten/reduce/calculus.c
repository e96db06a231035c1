/* Differences, gradients and integrals of sampled functions. */
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"
#include "rules/kit/dtype_vocabulary.h"
#include "rules/targets/kernels.h"

/* The difference of two stretches of `self`, each `length` long. */
static tinfer_status output_difference(rule_call *call, tensor self, int dim, tinfer_dim length)
{
    LET(stretch, narrowed(call, self, dim, 0, length));
    return binary(call, stretch, stretch);
}

static tinfer_status require_joinable(rule_call *call, tensor self, optional_tensor other, int dim)
{
    if (!other)
        return TINFER_OK;
    TRY(require_rank(call, other, self->rank));
    for (int i = 0; i < self->rank; i++)
        if (i != dim)
            TRY(require_same_size(call, self, i, other, i));
    return TINFER_OK;
}

static tinfer_status output_extended(rule_call *call, tensor self, int dim, optional_tensor prepend,
                                     optional_tensor append)
{
    tinfer_value pieces[3];
    int count = 0;

    if (prepend)
        pieces[count++] = tinfer_tensor_value(prepend);
    pieces[count++] = tinfer_tensor_value(self);
    if (append)
        pieces[count++] = tinfer_tensor_value(append);
    return count == 1 ? output_same(call, self)
                      : concatenated(call, (tensor_list){pieces, count}, dim);
}

COLD_RULE diff(rule_call *call, tensor self, int64_t order, int64_t dim, optional_tensor prepend,
               optional_tensor append)
{
    bool has_out = call->op->form == FORM_OUT;
    int along;

    TRY(require_rank_at_least(call, self, 1));
    TRY(require_at_least(call, order, 0, "n"));
    TRY(wrap_dim(call, order || prepend || append ? dim : 0, self->rank, &along));
    TRY(require_joinable(call, self, prepend, along));
    TRY(require_joinable(call, self, append, along));
    if (order == 0)
        return output_like(call, self, has_out ? TINFER_CONTIGUOUS_FORMAT : NO_FORMAT);
    LET(whole, output_extended(call, self, along, prepend, append));
    if (dim_equal(call, whole->sizes[along], 0)) {
        REQUIRE(!has_out, "expected elements along dim {} to take differences of", along);
        return output_same(call, whole);
    }
    LET(first, output_difference(call, whole, along, dim_sub(call, whole->sizes[along], 1)));
    if (order == 1)
        return output_same(call, first);
    /* Later steps all keep the layout of the second. */
    return output_difference(call, first, along,
                             dim_max(call, dim_sub(call, whole->sizes[along], order), 0));
}

/* A sum of stretches of `self`, each times a number or times `weights`. */
static tinfer_status output_weighted_sum(rule_call *call, tensor self, int dim, tinfer_dim length,
                                         optional_tensor weights)
{
    LET(stretch, narrowed(call, self, dim, 0, length));
    LET(number, output_contiguous(call, NO_DIMS));
    LET(term, binary(call, weights ? weights : number, stretch));
    return binary(call, term, term);
}

/* The inner coordinates are broadcast to the inner samples, so their counts may differ. */
static tinfer_status output_inner_gradient(rule_call *call, tensor self, int dim,
                                           optional_tensor coordinates)
{
    shape sizes;

    if (!coordinates)
        return output_difference(call, self, dim, dim_sub(call, self->sizes[dim], 2));
    for (sizes.rank = 0; sizes.rank < self->rank;)
        shape_push(&sizes, sizes.rank == dim ? dim_sub(call, coordinates->sizes[0], 2) : 1);
    LET(weights, output_contiguous(call, shape_sizes(&sizes)));
    return output_weighted_sum(call, self, dim, dim_sub(call, self->sizes[dim], 2), weights);
}

static tinfer_status require_samples(rule_call *call, tensor self, int dim, int64_t edge_order)
{
    REQUIRE(must_be_less(call, edge_order, self->sizes[dim]),
            "expected {a} to have size {} or more at dim {}, but got {}", ARG(self), edge_order + 1,
            dim, self->sizes[dim]);
    return TINFER_OK;
}

static tinfer_status output_gradient(rule_call *call, tensor self, int dim,
                                     optional_tensor coordinates, int64_t edge_order)
{
    TRY(require_samples(call, self, dim, edge_order));
    if (coordinates) {
        TRY(require_rank(call, coordinates, 1));
        TRY(require_samples(call, coordinates, 0, edge_order));
    }
    LET(edge, edge_order == 1 ? output_difference(call, self, dim, 1)
                              : output_weighted_sum(call, self, dim, 1, NULL));
    LET(inner, output_inner_gradient(call, self, dim, coordinates));
    return output_extended(call, inner, dim, edge, edge);
}

/* Each item of a list of spacings promotes its own gradient alone, so the result has no one dtype.
 */
static tinfer_status promote_gradient(rule_call *call, tensor self, any_value spacing)
{
    tinfer_dtype dtype = rule_float(self->dtype, call->default_dtype);

    if (spacing->tag == TINFER_TENSOR)
        dtype =
            promote_types(self->dtype, rule_float(spacing->as.tensor->dtype, call->default_dtype));
    else if (spacing->tag == TINFER_COMPLEX)
        dtype = complex_dtype_of(dtype);
    REQUIRE(dtype, "cannot promote {t} with its spacing", self->dtype);
    if (spacing->tag == TINFER_COMPLEX)
        TRY(require_kernel(call, DIVIDE_KERNEL, dtype));
    set_output_dtype(call, last_output(call), dtype);
    call->dtypes[0] = TINFER_DTYPE_UNKNOWN;
    return TINFER_OK;
}

/* `spacing` is None, a number, or a list of numbers or of coordinates with an item for each dim. */
COLD_RULE gradient_of_samples(rule_call *call, tensor self, any_value spacing, int_list dims,
                              int64_t edge_order)
{
    int count = dims.given ? dims.count : self->rank;
    bool listed = spacing->tag == TINFER_LIST;
    dim_set distinct;

    REQUIRE(!listed || spacing->length == (uint32_t)count,
            "expected spacing to have {} items, but got {}", count, spacing->length);
    REQUIRE(edge_order == 1 || edge_order == 2, "expected edge_order 1 or 2, but got {}",
            edge_order);
    TRY(wrap_dims(call, dims, self->rank, &distinct));
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, self, count > 0));
    for (int i = 0, along; i < count; i++) {
        bool uneven = listed && spacing->as.items[i].tag == TINFER_TENSOR;

        TRY(wrap_dim(call, dims.given ? dims.items[i] : i, self->rank, &along));
        TRY(output_gradient(call, self, along, uneven ? spacing->as.items[i].as.tensor : NULL,
                            edge_order));
        if (listed)
            TRY(promote_gradient(call, self, &spacing->as.items[i]));
    }
    return TINFER_OK;
}

static void count_intervals(rule_call *call, shape *points, int dim)
{
    points->sizes[dim] = dim_max(call, dim_sub(call, points->sizes[dim], 1), 0);
}

/* The sizes of the trapezoids' areas. An `x` of a higher rank shifts the dims of `y`. */
static tinfer_status trapezoid_sizes(rule_call *call, tensor y, optional_tensor x, int dim,
                                     shape *areas)
{
    shape widths;

    shape_set(areas, sizes_of(y));
    count_intervals(call, areas, dim);
    if (!x)
        return TINFER_OK;
    if (x->rank == 1)
        return require_same_size(call, y, dim, x, 0);
    for (widths.rank = 0; widths.rank < y->rank - x->rank;)
        shape_push(&widths, 1);
    shape_append(&widths, sizes_of(x));
    count_intervals(call, &widths, dim);
    return broadcast_into(call, areas, shape_sizes(&widths), x);
}

COLD_RULE trapezoid(rule_call *call, tensor y, optional_tensor x, int64_t dim, bool cumulative)
{
    shape sizes;
    int along;

    TRY(wrap_real_dim(call, y, dim, &along));
    if (!cumulative && dim_equal(call, y->sizes[along], 0)) {
        TRY(decline_other_dtype(call, 0, y->dtype));
        return output_reduced(call, y, DIM_BIT(along), false);
    }
    TRY(trapezoid_sizes(call, y, x, along, &sizes));
    LET(areas, output_contiguous(call, shape_sizes(&sizes)));
    return output_reduced(call, areas, cumulative ? 0 : DIM_BIT(along), false);
}
