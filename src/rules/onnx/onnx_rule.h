/* All that a shape family of ONNX needs.
 *
 * A function defined with ONNX_RULE can be bound in onnx.bind. Any size that it gets may be
 * symbolic or unknown, and a symbol may be 0 or 1: a rule may assume what the node needs in order
 * to run, but never chooses between valid cases, as dim_equal and dim_less do. It is not asked when
 * a `tensor` or an item of a `tensor_list` has no known rank, and the outputs that it does not give
 * have a dtype alone. Those dtypes come from the type constraints, or from `call->dtypes` where an
 * attribute chooses. */
#ifndef TINFER_RULES_ONNX_ONNX_RULE_H
#define TINFER_RULES_ONNX_ONNX_RULE_H

#include "rules/kit/rule.h"
#include "rules/onnx/containers.h"

#define ONNX_RULE tinfer_status
#define UNKNOWN TINFER_DIM_UNKNOWN

/* Beside the notes of call.h: a helper that returns no status ran out of result memory. */
enum { NOTE_NO_ROOM = 128 };

/* Its rank may be unknown, as may that of an optional_tensor. */
typedef tensor loose_tensor;

static inline bool has_rank(any_value value)
{
    return value->as.tensor->rank >= 0;
}

bool have_ranks(any_value list);

/* These read an attribute, or an input's contents, so that one family serves the versions that have
 * either. A list's count is -1 when even its length is unknown. None is an unknown int. */
int_list as_onnx_ints(rule_call *call, any_value value);
tinfer_dim as_onnx_int(rule_call *call, any_value value);
optional_int as_optional_onnx_int(rule_call *call, any_value value);

/* Whether the length and every item are known, and none is symbolic. */
bool are_all_numbers(int_list list);

/* `otherwise` when the list was not given. */
static inline tinfer_dim item_or(int_list list, int index, tinfer_dim otherwise)
{
    return !list.given ? otherwise : index < list.count ? list.items[index] : UNKNOWN;
}

static inline tinfer_status require_length(rule_call *call, int_list list, const char *name,
                                           int count)
{
    REQUIRE(!list.given || list.count < 0 || list.count == count,
            "expected {s} to have {} items, but got {}", WORDS(name), count, list.count);
    return TINFER_OK;
}

/* Unknown where the tensor, its rank or that dim is missing. */
static inline tinfer_dim size_if_known(optional_tensor self, int dim)
{
    return self && dim < self->rank && dim >= -self->rank ? size_at(self, dim) : UNKNOWN;
}

/* Unlike wrap_dim, this gives rank 0 no axis. */
static inline tinfer_status wrap_axis(rule_call *call, int64_t axis, int rank, int *wrapped)
{
    REQUIRE(rank > 0, "a tensor of rank 0 has no axis {}", axis);
    return wrap_dim(call, axis, rank, wrapped);
}

/* Wraps known axes, none of which may come twice. Those not given are 0, 1, ... up to `count`. */
tinfer_status wrap_axes(rule_call *call, int_list axes, int count, int rank, dim_order wrapped);

/* Requires two sizes to be equal, and leaves the one that tells more in `*size`. */
tinfer_status merge_size(rule_call *call, tinfer_dim *size, tensor owner, int dim);

/* That `self` broadcasts to `sizes`. Unlike require_expandable, this lets a symbol of it be 1. */
tinfer_status require_stretchable(rule_call *call, loose_tensor self, int_list sizes);

/* A symbol for a size that depends on contents. */
tinfer_dim fresh_size(rule_call *call, int64_t least, tinfer_dim most);

/* Sets a return's dtype from an ONNX data type; None and 0 leave it. */
tinfer_status choose_dtype(rule_call *call, int return_index, any_value data_type);

tinfer_status output_sizes(rule_call *call, int_list sizes);
tinfer_status output_unknown_sizes(rule_call *call, int rank); /* which may be -1 */
tinfer_status output_sizes_of(rule_call *call, loose_tensor self);
tinfer_status output_resized(rule_call *call, tensor self, int dim, tinfer_dim size);

/* A copy of a tensor, with its contents, or of a container. */
tinfer_status output_type(rule_call *call, tinfer_value type);

#endif
