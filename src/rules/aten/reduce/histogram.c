/* Counting elements into bins, and drawing from counts. */
#include "rules/aten/view/contents.h"
#include "rules/kit/overlap.h"

#include <math.h>

enum { MAX_CATEGORIES = 1 << 24 };

static tinfer_status require_bins(rule_call *call, tinfer_dim bins)
{
    REQUIRE(must_be_filled(call, bins), "expected at least one bin, but got {}", bins);
    return TINFER_OK;
}

static tinfer_status require_bounds(rule_call *call, double least, double most)
{
    REQUIRE(isfinite(least) && isfinite(most) && least <= most,
            "expected a finite range in rising order, but got [{f}, {f}]", REAL(least), REAL(most));
    return TINFER_OK;
}

static tinfer_status require_range(rule_call *call, any_value range, int dimensions)
{
    if (is_none(range))
        return TINFER_OK;
    REQUIRE(range->tag == TINFER_LIST && range->length == 2 * (uint32_t)dimensions,
            "expected range to have {} numbers, but got {}", 2 * (int64_t)dimensions,
            range->length);
    for (uint32_t i = 0; i < range->length; i += 2)
        TRY(require_bounds(call, scalar_number(call, &range->as.items[i]),
                           scalar_number(call, &range->as.items[i + 1])));
    return TINFER_OK;
}

static tinfer_status require_edges(rule_call *call, tensor edges)
{
    TRY(require_rank(call, edges, 1));
    return require_bins(call, dim_sub(call, edges->sizes[0], 1));
}

static tinfer_status require_flat_weight(rule_call *call, tensor self, optional_tensor weight)
{
    return weight ? require_element_count(call, weight, element_count(call, self)) : TINFER_OK;
}

/* Equal bounds ask for those of the data. */
COLD_RULE histc(rule_call *call, int64_t bins, scalar_value min, scalar_value max)
{
    TRY(require_bins(call, bins));
    if (scalar_number(call, min) != scalar_number(call, max))
        TRY(require_bounds(call, scalar_number(call, min), scalar_number(call, max)));
    return output_contiguous(call, DIMS(bins));
}

COLD_RULE histogram_of_bins(rule_call *call, tensor self, int64_t bins, any_value range,
                            optional_tensor weight)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_bins(call, bins));
    TRY(require_range(call, range, 1));
    TRY(require_flat_weight(call, self, weight));
    TRY(output_contiguous(call, DIMS(bins)));
    return output_contiguous(call, DIMS(dim_add(call, bins, 1)));
}

COLD_RULE histogram_of_edges(rule_call *call, tensor self, tensor edges, optional_tensor weight)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_edges(call, edges));
    TRY(require_flat_weight(call, self, weight));
    TRY(output_contiguous(call, DIMS(dim_sub(call, edges->sizes[0], 1))));
    TRY(require_out_apart(call, 1, edges));
    return output_contiguous(call, sizes_of(edges));
}

static tinfer_status require_points(rule_call *call, tensor self, int dimensions,
                                    optional_tensor weight)
{
    TRY(require_rank_at_least(call, self, 2));
    TRY(require_size(call, self, -1, dimensions));
    return weight ? require_sizes(call, weight, sizes_between(self, 0, self->rank - 1)) : TINFER_OK;
}

COLD_RULE histogramdd_bin_edges(rule_call *call, tensor self, int_list bins, any_value range)
{
    TRY(require_points(call, self, bins.count, NULL));
    TRY(require_range(call, range, bins.count));
    TRY(require_output_count(call, bins.count));
    for (int i = 0; i < bins.count; i++)
        TRY(output_contiguous(call, DIMS(dim_add(call, bins.items[i], 1))));
    return TINFER_OK;
}

COLD_RULE histogramdd_from_bin_cts(rule_call *call, tensor self, int_list bins, any_value range,
                                   optional_tensor weight)
{
    TRY(require_points(call, self, bins.count, weight));
    TRY(require_range(call, range, bins.count));
    for (int i = 0; i < bins.count; i++)
        TRY(require_bins(call, bins.items[i]));
    return output_contiguous(call, bins);
}

COLD_RULE histogramdd_from_bin_tensors(rule_call *call, tensor self, tensor_list edges,
                                       optional_tensor weight)
{
    shape bins;

    TRY(require_points(call, self, edges.count, weight));
    bins.rank = 0;
    for (int i = 0; i < edges.count; i++) {
        TRY(require_edges(call, tensor_at(edges, i)));
        shape_push(&bins, dim_sub(call, tensor_at(edges, i)->sizes[0], 1));
    }
    return output_contiguous(call, shape_sizes(&bins));
}

COLD_RULE histogramdd(rule_call *call, tensor self, int_list bins, any_value range,
                      optional_tensor weight)
{
    TRY(histogramdd_from_bin_cts(call, self, bins, range, weight));
    return histogramdd_bin_edges(call, self, bins, range);
}

COLD_RULE histogramdd_int_bins(rule_call *call, tensor self, int64_t bins, any_value range,
                               optional_tensor weight)
{
    tinfer_dim dimensions;
    shape each;

    TRY(require_dim(call, self, -1));
    TRY(require_rank_at_least(call, self, 2));
    dimensions = size_at(self, -1);
    TRY(settle_output_count(call, &dimensions));
    if (dimensions > MAX_RANK)
        return over_limit(call, "the result passes the rank limit of {}", MAX_RANK);
    for (each.rank = 0; each.rank < dimensions;)
        shape_push(&each, bins);
    return histogramdd(call, self, shape_sizes(&each), range, weight);
}

COLD_RULE histogramdd_tensor_bins(rule_call *call, tensor self, tensor_list edges,
                                  optional_tensor weight)
{
    TRY(histogramdd_from_bin_tensors(call, self, edges, weight));
    for (int i = 0; i < edges.count; i++)
        TRY(output_same(call, tensor_at(edges, i)));
    return TINFER_OK;
}

COLD_RULE bincount(rule_call *call, tensor self, optional_tensor weights, tinfer_dim minlength)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_at_least(call, minlength, 0, "minlength"));
    TRY(require_rank(call, self, 1));
    if (is_surely_empty(self))
        return output_contiguous(call, DIMS(minlength));
    if (weights)
        TRY(require_sizes(call, weights, sizes_of(self)));
    return output_partly_known(
        call, DIMS(dim_from_contents(
                  call, dim_max(call, minlength, dim_min(call, self->sizes[0], 1)), INT64_MAX)));
}

RULE multinomial(rule_call *call, tensor self, tinfer_dim samples, bool replacement)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_rank_between(call, self, 1, 2));
    REQUIRE(must_be_at_most(call, 1, samples), "expected at least one sample, but got {}", samples);
    REQUIRE(replacement || must_be_at_most(call, samples, size_at(self, -1)),
            "cannot draw {} of {} categories without replacement", samples, size_at(self, -1));
    /* With no rows, only some of its ways look for categories. */
    if (self->rank == 2 && self->sizes[0] == 0)
        TRY(unchecked(require_filled_from(call, self, 1)));
    REQUIRE(must_be_filled(call, size_at(self, -1)) &&
                must_be_at_most(call, size_at(self, -1), MAX_CATEGORIES),
            "expected 1 to {} categories, but got {}", MAX_CATEGORIES, size_at(self, -1));
    return output_contiguous(call, self->rank == 1 ? DIMS(samples) : DIMS(self->sizes[0], samples));
}
