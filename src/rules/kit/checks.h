/* What families ask of their arguments. Each failure is an invalid call, with its message. */
#ifndef TINFER_RULES_KIT_CHECKS_H
#define TINFER_RULES_KIT_CHECKS_H

#include "rules/kit/layout.h"

/* The real part of a Scalar. A symbol has the value of its hint, and without one the call declines.
 */
static inline double scalar_number(rule_call *call, scalar_value scalar)
{
    int64_t number;

    if (LIKELY(!call->symbols || scalar->tag != TINFER_INT))
        return scalar_real(scalar);
    if (dim_number(call, scalar->as.integer, &number) == TINFER_OK)
        return (double)number;
    call->notes |= NOTE_UNDECIDED;
    return 1;
}

/* That a size is not 0. */
static inline bool must_be_filled(rule_call *call, tinfer_dim size)
{
    return LIKELY(size > 0) || must_be_at_most(call, 1, size);
}

/* The same, unless `user` is empty. */
static inline bool must_be_filled_for(rule_call *call, tinfer_dim size, tensor user)
{
    return LIKELY(size > 0) ||
           must_be_at_most(call, dim_min(call, element_count(call, user), 1), size);
}

static inline bool must_have_elements(rule_call *call, tensor self)
{
    for (int i = 0; i < self->rank; i++)
        if (!must_be_filled(call, self->sizes[i]))
            return false;
    return true;
}

static inline bool must_be_less(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? must_be_at_most(call, a, dim_sub(call, b, 1)) : a < b;
}

static inline bool must_be_multiple(rule_call *call, tinfer_dim size, tinfer_dim factor)
{
    return must_equal(call, dim_mod(call, size, factor), 0);
}

static inline tinfer_status require_rank(rule_call *call, tensor self, int rank)
{
    REQUIRE(self->rank == rank, "expected {a} to have rank {}, but got {}", ARG(self), rank,
            self->rank);
    return TINFER_OK;
}

static inline tinfer_status require_rank_between(rule_call *call, tensor self, int least, int most)
{
    REQUIRE(self->rank >= least, "expected {a} to have rank {} or more, but got {}", ARG(self),
            least, self->rank);
    REQUIRE(self->rank <= most, "expected {a} to have rank {} or less, but got {}", ARG(self), most,
            self->rank);
    return TINFER_OK;
}

static inline tinfer_status require_rank_at_least(rule_call *call, tensor self, int least)
{
    return require_rank_between(call, self, least, MAX_RANK);
}

/* For a kernel that reads size(dim) before it checks the rank, and so raises an IndexError. */
static inline tinfer_status require_dim(rule_call *call, tensor self, int dim)
{
    return raising(call, TINFER_INDEX_ERROR,
                   require_rank_at_least(call, self, dim < 0 ? -dim : dim + 1));
}

/* As wrap_real_dim, for a kernel that has a check of its own against rank 0. */
ALWAYS_INLINE tinfer_status wrap_dim_of_nonscalar(rule_call *call, tensor self, int64_t dim,
                                                  int *wrapped)
{
    TRY(require_rank_at_least(call, self, 1));
    return wrap_dim(call, dim, self->rank, wrapped);
}

/* In these three, a dim may be negative, and is known to be in range. */
static inline tinfer_status require_size(rule_call *call, tensor self, int dim, tinfer_dim size)
{
    REQUIRE(must_equal(call, size_at(self, dim), size),
            "expected {a} to have size {} at dim {}, but got {}", ARG(self), size, dim,
            size_at(self, dim));
    return TINFER_OK;
}

/* That it is `size`, or 1. */
static inline tinfer_status require_expandable_size(rule_call *call, tensor self, int dim,
                                                    tinfer_dim size)
{
    REQUIRE(must_stretch_to(call, size_at(self, dim), size),
            "expected {a} to have size {} at dim {}, but got {}", ARG(self), size, dim,
            size_at(self, dim));
    return TINFER_OK;
}

static inline tinfer_status require_same_size(rule_call *call, tensor left, int left_dim,
                                              tensor right, int right_dim)
{
    REQUIRE(must_equal(call, size_at(left, left_dim), size_at(right, right_dim)),
            "expected size {} of {a} at dim {} to match size {} of {a} at dim {}",
            size_at(right, right_dim), ARG(right), right_dim, size_at(left, left_dim), ARG(left),
            left_dim);
    return TINFER_OK;
}

tinfer_status require_sizes(rule_call *call, tensor self, int_list sizes);

/* That the two agree in their first `count` sizes, which both have. */
static inline tinfer_status require_same_leading_sizes(rule_call *call, tensor left, tensor right,
                                                       int count)
{
    for (int i = 0; i < count; i++)
        TRY(require_same_size(call, left, i, right, i));
    return TINFER_OK;
}

/* That `self` can be expanded to `sizes`. */
tinfer_status require_expandable(rule_call *call, tensor self, int_list sizes);

static inline tinfer_status require_one_element(rule_call *call, tensor self)
{
    REQUIRE(must_equal(call, element_count(call, self), 1),
            "expected {a} to have one element, but got {}", ARG(self), element_count(call, self));
    return TINFER_OK;
}

static inline tinfer_status require_element_count(rule_call *call, tensor self, tinfer_dim count)
{
    REQUIRE(must_equal(call, element_count(call, self), count),
            "expected {a} to have {} elements, but got {}", ARG(self), count,
            element_count(call, self));
    return TINFER_OK;
}

/* These two are for dtypes that only some kernels mind, which the table cannot tell. */
tinfer_status require_same_dtype(rule_call *call, tensor model, tensor self);
tinfer_status require_addable(rule_call *call, tensor self, tinfer_dtype sum); /* by add_ */

/* Dtypes come from the table alone. A family that knows a return's, in a case that the table's
 * conditions may miss, declines unless the two agree. */
tinfer_status decline_other_dtype(rule_call *call, int index, tinfer_dtype dtype);

/* That none of these dims has size 0. */
tinfer_status require_filled_dims(rule_call *call, tensor self, dim_set dims);

static inline tinfer_status require_filled_from(rule_call *call, tensor self, int first_dim)
{
    for (int i = first_dim; i < self->rank; i++)
        REQUIRE(must_be_filled(call, self->sizes[i]),
                "expected {a} to have elements, but it has size 0 at dim {}", ARG(self), i);
    return TINFER_OK;
}

static inline tinfer_status require_contiguous(rule_call *call, tensor self)
{
    REQUIRE(is_contiguous(call, self), "expected {a} to be contiguous", ARG(self));
    return TINFER_OK;
}

/* As at::assert_no_internal_overlap, which catches only expanded tensors. */
static inline tinfer_status require_no_overlap(rule_call *call, tensor self)
{
    REQUIRE(!is_expanded(call, self),
            "cannot write to {a}: it is expanded, so its elements overlap", ARG(self));
    return TINFER_OK;
}

/* For kernels that notice an expanded out= argument on some of their paths only. */
tinfer_status decline_expanded_destinations(rule_call *call);

/* These call the argument `name`, a static string. */
static inline tinfer_status require_list_length(rule_call *call, int_list list, int64_t length,
                                                const char *name)
{
    REQUIRE(list.count == length || must_equal(call, list.count, length),
            "expected {s} to have {} numbers, but got {}", WORDS(name), length, list.count);
    return TINFER_OK;
}

static inline tinfer_status require_at_least(rule_call *call, tinfer_dim number, tinfer_dim least,
                                             const char *name)
{
    REQUIRE(must_be_at_most(call, least, number), "expected {s} to be {} or more, but got {}",
            WORDS(name), least, number);
    return TINFER_OK;
}

static inline tinfer_status require_not_negative(rule_call *call, double number, const char *name)
{
    REQUIRE(number >= 0, "expected {s} to be 0 or more, but got {f}", WORDS(name), REAL(number));
    return TINFER_OK;
}

static inline tinfer_status require_probability(rule_call *call, double number, const char *name)
{
    REQUIRE(number >= 0 && number <= 1, "expected {s} in [0, 1], but got {f}", WORDS(name),
            REAL(number));
    return TINFER_OK;
}

/* For what a kernel relies on without checking. It may then fail, crash or return, so the failure
 * declines, and its message says so. For use where `call` is in scope. */
#define unchecked(check) decline_unchecked(call, check)

void mark_unchecked(tinfer_error *error);

static inline tinfer_status decline_unchecked(rule_call *call, tinfer_status status)
{
    if (LIKELY(status != TINFER_INVALID))
        return status;
    mark_unchecked(&call->result->error);
    return TINFER_NO_RULE;
}

/* The pattern of the check behind such a failure; null for any other. */
const char *unchecked_pattern_of(const tinfer_error *error);

#endif
