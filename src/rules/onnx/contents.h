/* The contents of small tensors, which ONNX computes shapes with.
 *
 * An element is an int, a symint (which may be unknown), a double, or a fraction: a tuple of two
 * dims, for a real number that depends on symbols. A bool is 0 or 1, and may be symbolic too. */
#ifndef TINFER_RULES_ONNX_CONTENTS_H
#define TINFER_RULES_ONNX_CONTENTS_H

#include "rules/onnx/onnx_rule.h"

#define UNKNOWN_ELEMENT tinfer_symint(UNKNOWN)

/* A number this low would pass for a symbol, and in a shape means no more than the lowest dim. */
static inline tinfer_dim clamped_to_dim(int64_t number)
{
    return is_number(number) ? number : TINFER_DIM_MIN;
}

static inline tinfer_value dim_element(tinfer_dim dim)
{
    return is_number(dim) ? tinfer_int(dim) : tinfer_symint(dim);
}

static inline bool is_pair_of_dims(tinfer_value value)
{
    return value.tag == TINFER_TUPLE && value.length == 2 &&
           value.as.items[0].tag == TINFER_SYMINT && value.as.items[1].tag == TINFER_SYMINT;
}

/* Whether the contents give each element, in which case the sizes are numbers. A tuple is a
 * progression instead. */
static inline bool has_elements(loose_tensor self)
{
    return self->contents && self->contents->tag != TINFER_TUPLE;
}

/* Null, with a note, when the result has no room. */
void *reserve_or_note(rule_call *call, size_t bytes);

/* -1 unless the sizes are numbers whose product is at most MAX_LIST_LENGTH. */
int64_t known_element_count(loose_tensor self);

/* In row order; unknown where the tensor has no contents. */
tinfer_value element_at(loose_tensor self, int64_t index);

/* Unknown unless there is just one. */
tinfer_value sole_element(loose_tensor self);

/* The element of `self` that broadcasts to the one at `index` of `whole`. */
tinfer_value broadcast_element(tensor self, tensor whole, int64_t index);

/* Rounds toward zero, as a cast does. */
tinfer_dim integer_of(rule_call *call, tinfer_value element);

/* Gives the last output contents for the caller to fill, and their count; 0 unless it is small. */
int begin_contents(rule_call *call, tinfer_value **elements);

/* Gives the last output the elements of `source`: in their order, or from `first` on, with a step
 * for each of its own dims. */
void copy_contents(rule_call *call, loose_tensor source);
void copy_strided_contents(rule_call *call, tensor source, int64_t first, const int64_t *steps);

/* The steps between the elements of a tensor that has contents. */
void element_steps(tensor self, int64_t *steps);

#endif
