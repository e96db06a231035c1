/* Reading and building lists of sizes, and naming their dims. */
#ifndef TINFER_RULES_KIT_SHAPE_H
#define TINFER_RULES_KIT_SHAPE_H

#include "rules/kit/dims.h"
#include "rules/kit/operands.h"

/* Sizes put together on the stack: `shape sizes; sizes.rank = 0;`, since an initialiser would clear
 * all of it. A rank past the limit is counted, not stored, and refused when it becomes an output.
 */
typedef struct shape {
    int rank;
    tinfer_dim sizes[MAX_RANK];
} shape;

/* A bit for each dimension. */
typedef uint64_t dim_set;
#define DIM_BIT(dim) ((dim_set)1 << (dim))
#define EVERY_DIM (~(dim_set)0)

static inline int_list sizes_of(tensor self)
{
    return INTS(self->sizes, self->rank);
}

static inline int_list strides_of(tensor self)
{
    return INTS(self->strides, self->rank);
}

/* The sizes of the dimensions from `first` up to, but not including, `last`. */
static inline int_list sizes_between(tensor self, int first, int last)
{
    return first < last ? INTS(self->sizes + first, last - first) : NO_DIMS;
}

static inline int_list shape_sizes(const shape *built)
{
    return INTS(built->sizes, built->rank);
}

static inline void shape_push(shape *built, tinfer_dim size)
{
    if (LIKELY(built->rank < MAX_RANK))
        built->sizes[built->rank] = size;
    built->rank++;
}

static inline void shape_append(shape *built, int_list sizes)
{
    int room = MAX_RANK - built->rank, stored = sizes.count < room ? sizes.count : room;

    for (int i = 0; i < stored; i++)
        built->sizes[built->rank + i] = sizes.items[i];
    built->rank += sizes.count > 0 ? sizes.count : 0;
}

static inline void shape_set(shape *built, int_list sizes)
{
    built->rank = 0;
    shape_append(built, sizes);
}

/* As Python indexes, with `dim` known to be in range. */
static inline tinfer_dim size_at(tensor self, int dim)
{
    return self->sizes[dim < 0 ? dim + self->rank : dim];
}

/* The size at a wrapped dim, to a kernel that takes rank 0 for a vector of one. */
static inline tinfer_dim size_along(tensor self, int dim)
{
    return self->rank ? self->sizes[dim] : 1;
}

static inline tinfer_dim product_of(rule_call *call, int_list sizes)
{
    tinfer_dim product = 1;

    for (int i = 0; i < sizes.count; i++)
        product = dim_mul(call, product, sizes.items[i]);
    return product;
}

static inline tinfer_dim element_count(rule_call *call, tensor self)
{
    return product_of(call, sizes_of(self));
}

/* Unlike is_empty, this asks nothing of symbols. It suits a short cut, where the long way is right
 * for an empty tensor too. */
static inline bool is_surely_empty(tensor self)
{
    for (int i = 0; i < self->rank; i++)
        if (self->sizes[i] == 0)
            return true;
    return false;
}

COLD bool has_symbol_of_zero(rule_call *call, tensor self);

static inline bool is_empty(rule_call *call, tensor self)
{
    return is_surely_empty(self) || (UNLIKELY(call->symbols) && has_symbol_of_zero(call, self));
}

/* Unlike same_sizes, this assumes nothing of symbols, and so suits a short cut. */
static inline bool identical_dims(int_list left, int_list right)
{
    if (left.count != right.count)
        return false;
    for (int i = 0; i < left.count; i++)
        if (left.items[i] != right.items[i])
            return false;
    return true;
}

COLD bool equal_at_each_dim(rule_call *call, int_list left, int_list right);

static inline bool same_sizes(rule_call *call, int_list left, int_list right)
{
    return identical_dims(left, right) ||
           (UNLIKELY(call->symbols) && equal_at_each_dim(call, left, right));
}

/* dim_number for each item. */
tinfer_status settle_numbers(rule_call *call, int_list *list);

/* Counts a negative dim from the end. As in PyTorch, rank 0 takes the dims 0 and -1. */
static inline tinfer_status wrap_dim(rule_call *call, int64_t dim, int rank, int *wrapped)
{
    int64_t limit = rank ? rank : 1, place = dim < 0 ? dim + limit : dim;

    REQUIRE_AS(INDEX_ERROR, (uint64_t)place < (uint64_t)limit,
               "expected a dim in [{}, {}], but got {}", -limit, limit - 1, dim);
    *wrapped = (int)place;
    return TINFER_OK;
}

/* As Tensor::size(dim) wraps, which takes no dim at rank 0. */
ALWAYS_INLINE tinfer_status wrap_real_dim(rule_call *call, tensor self, int64_t dim, int *wrapped)
{
    REQUIRE_AS(INDEX_ERROR, self->rank > 0, "expected {a} to have rank 1 or more, but got 0",
               ARG(self));
    return wrap_dim(call, dim, self->rank, wrapped);
}

/* As wrap_dim for a list, in which no dim may come twice. `rank` is at most MAX_RANK. */
static inline tinfer_status wrap_dims(rule_call *call, int_list dims, int rank, dim_set *wrapped)
{
    *wrapped = 0;
    for (int i = 0, dim; i < dims.count; i++) {
        TRY(wrap_dim(call, dims.items[i], rank, &dim));
        REQUIRE(!(*wrapped & DIM_BIT(dim)), "dim {} is listed more than once", dim);
        *wrapped |= DIM_BIT(dim);
    }
    return TINFER_OK;
}

/* Broadcasts `sizes` into `built`. They belong to `owner`, which an error names. */
tinfer_status broadcast_into(rule_call *call, shape *built, int_list sizes, tensor owner);

#endif
