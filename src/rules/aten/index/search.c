/* Operators that look at values to find their places: unique, searchsorted and one_hot. */
#include "rules/aten/index/index.h"

/* An output that was not asked for is empty. */
SYMBOLIC_RULE unique_with_inverse(rule_call *call, tensor self, bool inverse)
{
    TRY(output_partly_known(call, DIMS(count_among(self))));
    return output_contiguous(call, inverse ? sizes_of(self) : DIMS(0));
}

SYMBOLIC_RULE unique2(rule_call *call, tensor self, bool inverse, bool counts)
{
    TRY(unique_with_inverse(call, self, inverse));
    return output_partly_known(call, DIMS(counts ? count_among(self) : 0));
}

/* This kernel gives the inverse and the counts whether or not they were asked for. */
SYMBOLIC_RULE unique_dim(rule_call *call, tensor self, int64_t dim)
{
    tinfer_dim count;
    int axis;

    TRY(decline_expanded_destinations(call));
    TRY(wrap_real_dim(call, self, dim, &axis));
    for (int i = 0; i < self->rank; i++)
        REQUIRE(i == axis || self->sizes[i] != 0,
                "expected {a} to have size 0 at no dim but {}, but it has at dim {}", ARG(self),
                axis, i);
    count = count_among(self);
    TRY(output_resized_along(call, self, axis, count));
    TRY(output_contiguous(call, DIMS(self->sizes[axis])));
    return output_partly_known(call, DIMS(count));
}

SYMBOLIC_RULE unique_consecutive(rule_call *call, tensor self, bool inverse, bool counts,
                                 optional_int dim)
{
    if (!dim.given || (dim.value == 0 && self->rank == 1))
        return unique2(call, self, inverse, counts);
    return unique_dim(call, self, dim.value);
}

/* No `values` stands for one number. */
SYMBOLIC_RULE searchsorted(rule_call *call, tensor boundaries, optional_tensor values, bool right,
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

SYMBOLIC_RULE bucketize(rule_call *call, tensor boundaries, optional_tensor values)
{
    TRY(require_rank(call, boundaries, 1));
    return output_contiguous(call, values ? sizes_of(values) : NO_DIMS);
}

SYMBOLIC_RULE one_hot(rule_call *call, tensor self, int64_t classes)
{
    shape sizes;

    REQUIRE(classes > 0 || classes == -1, "expected num_classes to be positive or -1, but got {}",
            classes);
    REQUIRE(classes > 0 || !is_empty(self), "cannot infer num_classes from the empty {a}",
            ARG(self));
    shape_set(&sizes, sizes_of(self));
    shape_push(&sizes, classes > 0 ? classes : TINFER_DIM_UNKNOWN);
    return output_partly_known(call, shape_sizes(&sizes));
}

/* Where each of `size` rows begins among sorted row numbers, and where the last ends. */
RULE convert_indices_from_coo_to_csr(rule_call *call, tensor self, int64_t size)
{
    TRY(require_rank_between(call, self, 0, 1));
    TRY(unchecked(require_at_least(call, size, 0, "size")));
    return output_contiguous(call, DIMS(dim_add(call, size, 1)));
}

/* The reverse, with a row of coordinates for each batch dim too. */
RULE convert_indices_from_csr_to_coo(rule_call *call, tensor starts, tensor columns)
{
    TRY(require_rank(call, columns, starts->rank));
    TRY(require_dim(call, columns, -1));
    TRY(unchecked(require_same_leading_sizes(call, starts, columns, columns->rank - 1)));
    TRY(unchecked(require_filled_from(call, starts, 0)));
    return output_contiguous(call, DIMS(columns->rank + 1, element_count(call, columns)));
}
