/* Softmax and its logarithm. */
#include "rules/aten/nn/softmax.h"

/* What _masked_softmax's mask covers of a [batch,heads,length,length] input. */
enum { MASK_POSITIONS, MASK_KEY_PADDING, MASK_EVERYTHING };

HOT_RULE softmax(rule_call *call, tensor self, int64_t dim, bool half_to_float)
{
    int wrapped;
    draft result;

    TRY(wrap_dim(call, dim, self->rank, &wrapped));
    REQUIRE(!half_to_float, "half_to_float is not supported on CPU");
    TRY(begin_draft_like(call, self, &result));
    return finish_contiguous(call, result);
}

RULE softmax_backward(rule_call *call, tensor grad, tensor output, int64_t dim, bool checks_sizes)
{
    if (checks_sizes)
        TRY(require_sizes(call, output, sizes_of(grad)));
    REQUIRE(must_be_at_most(call, element_count(call, grad), element_count(call, output)),
            "expected {a} to have {} elements, but got {}", ARG(output), element_count(call, grad),
            element_count(call, output));
    return softmax(call, grad, dim, false);
}

COLD_RULE masked_softmax(rule_call *call, tensor self, tensor mask, optional_int dim,
                         optional_int kind)
{
    int wrapped;

    if (!kind.given || mask->rank != 2 || self->rank != 4)
        kind.value = MASK_EVERYTHING;
    REQUIRE(kind.value >= MASK_POSITIONS && kind.value <= MASK_EVERYTHING,
            "expected mask_type to be 0, 1 or 2, but got {}", kind.value);
    TRY(wrap_dim(call, dim.given ? dim.value : -1, self->rank, &wrapped));
    if (kind.value == MASK_EVERYTHING) {
        TRY(require_sizes(call, mask, sizes_of(self)));
    } else {
        TRY(require_sizes(
            call, mask, DIMS(self->sizes[kind.value == MASK_KEY_PADDING ? 0 : 2], self->sizes[2])));
        /* A mask of padding is expanded only for a dim that is not the last. */
        if (kind.value == MASK_POSITIONS || wrapped != 3)
            TRY(require_expandable_size(call, mask, 1, self->sizes[3]));
    }

    return output_like(call, self, NO_FORMAT);
}

COLD_RULE masked_softmax_backward(rule_call *call, tensor grad, tensor output, tensor mask,
                                  optional_int dim)
{
    int wrapped;

    TRY(require_sizes(call, mask, sizes_of(grad)));
    TRY(wrap_dim(call, dim.given ? dim.value : output->rank - 1, grad->rank, &wrapped));
    return output_contiguous(call, grad->rank ? sizes_of(grad) : DIMS(1));
}
