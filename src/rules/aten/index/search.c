/* Operators that look at values to find their places: unique, searchsorted and one_hot. */
#include "rules/aten/index/index.h"

/* How many of `count` things differ. */
static tinfer_dim count_distinct(rule_call *call, tinfer_dim count)
{
    return dim_from_contents(call, dim_min(call, count, 1), count);
}

/* An output that was not asked for is empty. */
RULE unique_with_inverse(rule_call *call, tensor self, bool inverse)
{
    TRY(output_partly_known(call, DIMS(count_distinct(call, element_count(call, self)))));
    return output_contiguous(call, inverse ? sizes_of(self) : DIMS(0));
}

RULE unique2(rule_call *call, tensor self, bool inverse, bool counts)
{
    TRY(unique_with_inverse(call, self, inverse));
    return output_partly_known(call, counts ? sizes_of(&last_output(call)[-1].tensor) : DIMS(0));
}

/* This kernel gives the inverse and the counts whether or not they were asked for. */
RULE unique_dim(rule_call *call, tensor self, int64_t dim)
{
    shape sizes;
    int axis;

    TRY(decline_expanded_destinations(call));
    TRY(wrap_real_dim(call, self, dim, &axis));
    for (int i = 0; i < self->rank; i++)
        REQUIRE(i == axis || must_be_filled(call, self->sizes[i]),
                "expected {a} to have size 0 at no dim but {}, but it has at dim {}", ARG(self),
                axis, i);
    shape_set(&sizes, sizes_of(self));
    sizes.sizes[axis] = count_distinct(call, self->sizes[axis]);
    TRY(output_partly_known_along(call, shape_sizes(&sizes), axis));
    TRY(output_contiguous(call, DIMS(self->sizes[axis])));
    return output_partly_known(call, DIMS(sizes.sizes[axis]));
}

RULE unique_consecutive(rule_call *call, tensor self, bool inverse, bool counts, optional_int dim)
{
    if (!dim.given || (dim.value == 0 && self->rank == 1))
        return unique2(call, self, inverse, counts);
    return unique_dim(call, self, dim.value);
}

/* No `values` stands for one number. */
RULE searchsorted(rule_call *call, tensor boundaries, optional_tensor values, bool right,
                  string_value side, optional_tensor sorter)
{
    REQUIRE(is_none(side) || string_is(side, "left") || string_is(side, "right"),
            "expected side to be \"left\" or \"right\"");
    REQUIRE(!right || !string_is(side, "left"), "side is \"left\", but right is True");
    if (sorter)
        TRY(require_sizes(call, sorter, sizes_of(boundaries)));
    TRY(require_rank_between(call, boundaries, 1, values ? MAX_RANK : 1));
    if (!values)
        return output_contiguous(call, NO_DIMS);
    if (boundaries->rank > 1)
        TRY(require_rank(call, values, boundaries->rank));
    TRY(require_same_leading_sizes(call, boundaries, values, boundaries->rank - 1));
    return output_contiguous(call, sizes_of(values));
}

RULE bucketize(rule_call *call, tensor boundaries, optional_tensor values)
{
    TRY(require_rank(call, boundaries, 1));
    return output_contiguous(call, values ? sizes_of(values) : NO_DIMS);
}

RULE one_hot(rule_call *call, tensor self, int64_t classes)
{
    shape sizes;

    REQUIRE(classes > 0 || classes == -1, "expected num_classes to be positive or -1, but got {}",
            classes);
    REQUIRE(classes > 0 || must_have_elements(call, self),
            "cannot infer num_classes from the empty {a}", ARG(self));
    shape_set(&sizes, sizes_of(self));
    shape_push(&sizes, classes > 0 ? classes : dim_from_contents(call, 1, INT64_MAX));
    return output_partly_known(call, shape_sizes(&sizes));
}

/* Where each of `size` rows begins among sorted row numbers, and where the last ends. */
COLD_RULE convert_indices_from_coo_to_csr(rule_call *call, tensor self, int64_t size)
{
    TRY(require_rank_between(call, self, 0, 1));
    TRY(require_at_least(call, size, -1, "size"));
    TRY(unchecked(require_at_least(call, size, 0, "size")));
    return output_contiguous(call, DIMS(dim_add(call, size, 1)));
}

/* The reverse, with a row of coordinates for each batch dim too. */
COLD_RULE convert_indices_from_csr_to_coo(rule_call *call, tensor starts, tensor columns)
{
    TRY(require_rank(call, columns, starts->rank));
    TRY(require_dim(call, columns, -1));
    TRY(unchecked(require_filled_from(call, starts, 0)));
    if (!is_empty(call, columns) && dim_less(call, 1, size_at(starts, -1)))
        TRY(require_element_count(
            call, columns,
            dim_mul(call, size_at(columns, -1),
                    product_of(call, sizes_between(starts, 0, starts->rank - 1)))));
    TRY(unchecked(require_same_leading_sizes(call, starts, columns, columns->rank - 1)));
    TRY(output_contiguous(call, DIMS(columns->rank + 1, element_count(call, columns))));
    /* With no rows, the kernel only fills its result with zeros. */
    return out_argument(call) &&
                   (is_empty(call, columns) || dim_equal(call, size_at(starts, -1), 1))
               ? keep_fitting_destination(call, true)
               : TINFER_OK;
}
