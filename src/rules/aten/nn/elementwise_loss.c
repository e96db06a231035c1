/* Losses that are a formula of elementwise operators, whose order decides the layout. */
#include "rules/aten/nn/loss.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

#include <math.h>

/* mse_loss and smooth_l1_loss */
RULE mse_loss(rule_call *call, tensor self, tensor target, int64_t reduction, optional_double beta)
{
    TRY(require_not_negative(call, beta.value, "beta"));
    TRY(require_reduction(call, reduction));
    TRY(binary(call, self, target));
    return reduce_loss(call, reduction);
}

RULE l1_loss(rule_call *call, tensor self, tensor target, int64_t reduction)
{
    LET(difference, binary(call, self, target));
    TRY(unary(call, difference));
    return reduce_loss(call, reduction);
}

COLD_RULE huber_loss(rule_call *call, tensor self, tensor target, int64_t reduction, double delta)
{
    REQUIRE(delta > 0, "expected delta to be positive, but got {f}", REAL(delta));
    if (call->op->form != FORM_OUT) {
        TRY(output_elementwise_like(call, self, (const tensor[]){self, target}, 2));
        return reduce_loss(call, reduction);
    }
    /* The out= form sums for any number that it does not know. */
    TRY(binary(call, self, target));
    return reduce_loss(call, reduction == REDUCE_NONE ? REDUCE_NONE : REDUCE_SUM);
}

RULE mse_loss_backward(rule_call *call, tensor grad, tensor self, tensor target)
{
    if (!grad->rank && identical_dims(sizes_of(self), sizes_of(target)))
        return output_contiguous(call, sizes_of(self));
    LET(zeros, output_contiguous(call, sizes_of(self)));
    return output_elementwise_like(call, zeros, (const tensor[]){self, target, grad}, 3);
}

COLD_RULE soft_margin_loss(rule_call *call, tensor self, tensor target, int64_t reduction)
{
    TRY(require_expandable(call, target, sizes_of(self)));
    return reduction == REDUCE_NONE ? unary(call, self) : output_one_number(call);
}

COLD_RULE soft_margin_loss_backward(rule_call *call, tensor grad, tensor self, tensor target)
{
    LET(negated, unary(call, target));
    LET(product, binary_uncast(call, negated, self));
    LET(exponential, unary(call, product));
    TRY(binary_uncast(call, target, exponential));
    TRY(require_out_apart(call, 0, target));
    TRY(require_out_apart(call, 0, grad));
    return require_expandable(call, grad, sizes_of(&last_output(call)->tensor));
}

/* The kernel lines its operands up without their dims of size 1. */
static COLD tinfer_status line_up(rule_call *call, optional_tensor grad, tensor self, tensor target,
                                  shape *joint)
{
    const tensor operands[] = {self, target, grad};

    joint->rank = 0;
    for (int i = 0; i < (grad ? 3 : 2); i++) {
        LET(squeezed_operand, squeezed(call, operands[i], NO_LIST));
        TRY(broadcast_into(call, joint, sizes_of(squeezed_operand), operands[i]));
    }
    return TINFER_OK;
}

HOT_RULE binary_cross_entropy(rule_call *call, optional_tensor grad, tensor self, tensor target,
                              optional_tensor weight, int64_t reduction)
{
    shape joint;

    if ((grad && grad->rank) || !identical_dims(sizes_of(self), sizes_of(target)))
        TRY(line_up(call, grad, self, target, &joint));
    if (weight)
        TRY(require_expandable(call, weight, sizes_of(self)));
    if (reduction == REDUCE_MEAN || reduction == REDUCE_SUM)
        return output_one_number(call);
    return output_like(call, self, NO_FORMAT);
}

/* The kernel resizes a view of `out`. So the tensor keeps its sizes, and only its storage grows. */
COLD_RULE binary_cross_entropy_into(rule_call *call, optional_tensor grad, tensor self,
                                    tensor target, optional_tensor weight, int64_t reduction,
                                    tensor out)
{
    tinfer_tensor *after;
    tinfer_dim written;
    shape joint;

    TRY(line_up(call, grad, self, target, &joint));
    TRY(require_no_overlap(call, out));
    if (weight)
        TRY(require_expandable(call, weight, sizes_of(out)));
    if (reduction == REDUCE_MEAN || reduction == REDUCE_SUM)
        return output_one_number(call);
    TRY(output_same(call, out));
    after = &last_output(call)->tensor;
    written = product_of(call, shape_sizes(&joint));
    if (written)
        after->storage_bytes =
            dim_max(call, after->storage_bytes,
                    dim_mul(call, dim_add(call, out->offset, written), item_size(out->dtype)));
    return TINFER_OK;
}

/* All is written into 1 - target. */
RULE binary_cross_entropy_with_logits(rule_call *call, tensor self, tensor target,
                                      optional_tensor weight, optional_tensor positive_weight,
                                      int64_t reduction)
{
    TRY(require_expandable(call, self, sizes_of(target)));
    if (positive_weight) {
        TRY(require_expandable(call, positive_weight, sizes_of(self)));
        TRY(require_expandable(call, target, sizes_of(self)));
    }
    if (weight)
        TRY(require_expandable(call, weight, sizes_of(target)));
    TRY(binary_with_number(call, target));
    return reduce_loss(call, reduction);
}

RULE kl_div(rule_call *call, tensor self, tensor target, int64_t reduction)
{
    LET(own, unary(call, target));
    LET(mixed, binary(call, target, self));
    TRY(binary_uncast(call, own, mixed));
    return reduce_loss(call, reduction);
}

COLD_RULE poisson_nll_loss(rule_call *call, tensor input, tensor target, bool log_input,
                           int64_t reduction)
{
    LET(changed, log_input ? unary(call, input) : binary_with_number(call, input));
    LET(product, binary(call, target, log_input ? input : changed));
    TRY(binary(call, log_input ? changed : input, product));
    return reduce_loss(call, reduction);
}

COLD_RULE margin_ranking_loss(rule_call *call, tensor first, tensor second, tensor target,
                              int64_t reduction)
{
    LET(negated, unary(call, target));
    LET(difference, binary(call, first, second));
    LET(product, binary_uncast(call, negated, difference));
    TRY(binary_with_number(call, product));
    return reduce_loss(call, reduction);
}

COLD_RULE hinge_embedding_loss(rule_call *call, tensor self, tensor target, int64_t reduction)
{
    LET(zeros, output_like(call, self, NO_FORMAT));
    LET(clamped, binary_with_number(call, self));
    LET(condition, binary_with_number(call, target));
    LET(far, ternary_uncast(call, condition, clamped, zeros));
    LET(near, ternary_uncast(call, condition, self, zeros));
    TRY(binary_uncast(call, far, near));
    return reduce_loss(call, reduction);
}

/* One number for each pair of vectors along the last dim. */
static tinfer_status compared_vectors(rule_call *call, tensor left, tensor right, double norm)
{
    LET(pairs, binary_uncast(call, left, right));
    dim_set last = pairs->rank ? DIM_BIT(pairs->rank - 1) : 0;

    if (norm < 0 || isinf(norm))
        TRY(require_filled_dims(call, pairs, last));
    return output_reduced(call, pairs, last, false);
}

COLD_RULE cosine_embedding_loss(rule_call *call, tensor first, tensor second, tensor target,
                                int64_t reduction)
{
    TRY(require_rank_between(call, target, 0, 1));
    TRY(require_rank(call, first, target->rank + 1));
    TRY(require_rank(call, second, target->rank + 1));
    LET(cosines, compared_vectors(call, first, second, 2));
    TRY(binary_uncast(call, target, cosines));
    return reduce_loss(call, reduction);
}

COLD_RULE triplet_margin_loss(rule_call *call, tensor anchor, tensor positive, tensor negative,
                              double norm, bool swaps, int64_t reduction)
{
    TRY(require_rank(call, positive, anchor->rank));
    TRY(require_rank(call, negative, anchor->rank));
    LET(near, compared_vectors(call, anchor, positive, norm));
    LET(far, compared_vectors(call, anchor, negative, norm));
    if (swaps) {
        TRY(compared_vectors(call, positive, negative, norm));
        TRY(take_output(call, &positive));
    }
    TRY(binary_uncast(call, near, far));
    return reduce_loss(call, reduction);
}
