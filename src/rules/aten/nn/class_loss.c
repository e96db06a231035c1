/* Losses over scores for classes. */
#include "rules/aten/nn/loss.h"

static inline tinfer_status check_class_weights(rule_call *call, optional_tensor weight,
                                                tinfer_dim classes, int most_rank)
{
    if (!weight)
        return TINFER_OK;
    TRY(require_rank_between(call, weight, 0, most_rank));
    REQUIRE(must_equal(call, element_count(call, weight), classes),
            "expected {a} to have an element for each of {} classes, but got {}", ARG(weight),
            classes, element_count(call, weight));
    return TINFER_OK;
}

/* Scores of [C] or [N,C]. */
ALWAYS_INLINE tinfer_status check_flat_scores(rule_call *call, tensor self, tensor target,
                                              optional_tensor weight, int most_weight_rank)
{
    TRY(require_rank_between(call, self, 1, 2));
    TRY(require_rank_between(call, target, 0, 1));
    if (LIKELY(self->rank == 2)) {
        TRY(require_dim(call, target, 0));
        TRY(require_size(call, target, 0, self->sizes[0]));
    } else if (target->rank) {
        TRY_AS(VALUE_ERROR, require_size(call, target, 0, 1));
    }
    if (weight && most_weight_rank == 1)
        TRY(require_rank(call, weight, 1));
    return check_class_weights(call, weight, size_at(self, -1), most_weight_rank);
}

/* Scores of [N,C,*space], and a target of [N,*space]. */
static tinfer_status check_spatial_scores(rule_call *call, tensor self, tensor target,
                                          optional_tensor weight)
{
    TRY(require_rank(call, target, self->rank - 1));
    for (int i = 0; i < target->rank; i++)
        TRY(require_same_size(call, self, i ? i + 1 : 0, target, i));
    return check_class_weights(call, weight, self->sizes[1], MAX_RANK);
}

ALWAYS_INLINE tinfer_status output_likelihood(rule_call *call, tensor self, tensor target,
                                              int64_t reduction, bool with_total)
{
    if (reduction == REDUCE_NONE && self->rank > 1)
        TRY(output_contiguous(call, sizes_of(target)));
    else
        TRY(output_one_number(call));
    return with_total ? output_one_number(call) : TINFER_OK;
}

HOT_RULE nll_loss(rule_call *call, tensor self, tensor target, optional_tensor weight,
                  int64_t reduction, bool with_total)
{
    TRY(check_flat_scores(call, self, target, weight, 1));
    return output_likelihood(call, self, target, reduction, with_total);
}

HOT_RULE nll_loss2d(rule_call *call, tensor self, tensor target, optional_tensor weight,
                    int64_t reduction, bool with_total)
{
    TRY(require_rank(call, self, 4));
    TRY(check_spatial_scores(call, self, target, weight));
    return output_likelihood(call, self, target, reduction, with_total);
}

/* A scalar target counts as a batch of one. */
static tinfer_status require_same_batch(rule_call *call, tensor self, tensor target)
{
    REQUIRE_AS(VALUE_ERROR,
               self->rank < 2 || must_equal(call, size_along(target, 0), self->sizes[0]),
               "expected {a} to have size {} at dim 0, but got {}", ARG(target), self->sizes[0],
               size_along(target, 0));
    return TINFER_OK;
}

RULE nll_loss_nd(rule_call *call, tensor self, tensor target, optional_tensor weight,
                 int64_t reduction)
{
    TRY_AS(VALUE_ERROR, require_rank_at_least(call, self, 1));
    TRY(require_same_batch(call, self, target));
    if (self->rank <= 2)
        return nll_loss(call, self, target, weight, reduction, false);
    TRY(check_spatial_scores(call, self, target, weight));
    /* Other ranks are viewed as images, and empty scores as images without pixels. */
    REQUIRE(self->rank == 4 || must_be_filled_for(call, self->sizes[1], target),
            "expected {a} to have at least one class", ARG(self));
    return output_likelihood(call, self, target, reduction, false);
}

static tinfer_status check_loss_gradient(rule_call *call, tensor grad, tensor target,
                                         bool unreduced)
{
    if (unreduced)
        return require_sizes(call, grad, sizes_of(target));
    TRY(require_rank_between(call, grad, 0, 1));
    return require_one_element(call, grad);
}

RULE nll_loss_backward(rule_call *call, tensor grad, tensor self, tensor target,
                       optional_tensor weight, int64_t reduction, tensor total)
{
    if (self->rank == 1 && target->rank == 1) {
        TRY(require_same_size(call, self, 0, target, 0));
        if (!dim_equal(call, target->sizes[0], 1))
            return decline(
                call, "what the kernel does with more than one class number in {a} is not known",
                ARG(target));
    }
    TRY(check_flat_scores(call, self, target, weight, MAX_RANK));
    TRY(require_one_element(call, total));
    if (reduction == REDUCE_NONE && self->rank == 2)
        TRY(require_dim(call, grad, 0));
    TRY(check_loss_gradient(call, grad, target, reduction == REDUCE_NONE && self->rank == 2));
    return output_contiguous(call, sizes_of(self));
}

RULE nll_loss2d_backward(rule_call *call, tensor grad, tensor self, tensor target,
                         optional_tensor weight, int64_t reduction, tensor total)
{
    TRY(require_rank(call, self, 4));
    TRY(check_spatial_scores(call, self, target, weight));
    TRY(require_one_element(call, total));
    TRY(check_loss_gradient(call, grad, target, reduction == REDUCE_NONE));
    if (call->op->form == FORM_OUT)
        return output_contiguous(call, sizes_of(self));
    TRY(output_like(call, self, NO_FORMAT));
    REQUIRE(is_contiguous(call, &last_output(call)->tensor), "expected {a} to be contiguous",
            ARG(self));
    return TINFER_OK;
}

static tinfer_status probability_loss(rule_call *call, tensor self, optional_tensor weight,
                                      int64_t reduction)
{
    int class_dim = self->rank > 1;

    TRY(require_reduction(call, reduction));
    if (weight)
        TRY(require_sizes(call, weight, DIMS(self->sizes[class_dim])));
    if (reduction != REDUCE_NONE)
        return output_one_number(call);
    return output_batch(call, sizes_between(self, 0, class_dim),
                        sizes_between(self, class_dim + 1, self->rank));
}

/* A target of the scores' own sizes holds probabilities, and any other class numbers. */
RULE cross_entropy_loss(rule_call *call, tensor self, tensor target, optional_tensor weight,
                        int64_t reduction, tinfer_dim ignored, double smoothing)
{
    TRY(require_dim(call, self, 0));
    REQUIRE(!(smoothing > 1), "expected label_smoothing to be at most 1, but got {f}",
            REAL(smoothing));
    if (is_floating(target->dtype)) {
        /* Of other sizes, it is taken for class numbers. */
        TRY(require_same_batch(call, self, target));
        TRY(require_sizes(call, target, sizes_of(self)));
        REQUIRE(must_be_less(call, ignored, 0), "ignore_index does not apply to probabilities");
        return probability_loss(call, self, weight, reduction);
    }
    REQUIRE(!same_sizes(call, sizes_of(self), sizes_of(target)),
            "expected {a} to hold probabilities, but it is {t}", ARG(target), target->dtype);
    if (smoothing > 0) {
        TRY(require_reduction(call, reduction));
        if (weight)
            TRY(require_sizes(call, weight, DIMS(self->sizes[self->rank > 1])));
    }
    return nll_loss_nd(call, self, target, weight, reduction);
}

static tinfer_status check_margin_scores(rule_call *call, tensor self)
{
    TRY(require_rank_between(call, self, 0, 2));
    return require_filled_from(call, self, self->rank == 2);
}

static tinfer_status check_margin(rule_call *call, tensor self, tensor target, scalar_value power,
                                  optional_tensor weight)
{
    tinfer_dim items = self->rank == 2 ? self->sizes[0] : 1;

    REQUIRE(scalar_number(call, power) >= 1 && scalar_number(call, power) < 3,
            "expected p to be 1 or 2, but got {f}", REAL(scalar_number(call, power)));
    TRY(check_margin_scores(call, self));
    TRY(require_rank_between(call, target, 0, 1));
    TRY(require_element_count(call, target, items));
    return check_class_weights(call, weight, self->rank ? size_at(self, -1) : 1, 1);
}

COLD_RULE multi_margin_loss(rule_call *call, tensor self, tensor target, scalar_value power,
                            optional_tensor weight, int64_t reduction)
{
    TRY(check_margin(call, self, target, power, weight));
    return output_contiguous(call, reduction == REDUCE_NONE ? sizes_of(target) : NO_DIMS);
}

COLD_RULE multi_margin_loss_backward(rule_call *call, tensor grad, tensor self, tensor target,
                                     scalar_value power, optional_tensor weight, int64_t reduction)
{
    TRY(check_margin(call, self, target, power, weight));
    if (!is_surely_empty(self) && reduction == REDUCE_NONE && grad->rank)
        TRY(require_rank(call, grad, 1));
    return output_contiguous(call, sizes_of(self));
}

static tinfer_status check_labels(rule_call *call, tensor self, tensor target)
{
    TRY(check_margin_scores(call, self));
    if (self->rank == 2 || element_count(call, self) != 1)
        return require_sizes(call, target, sizes_of(self));
    TRY(require_rank_between(call, target, 0, 1));
    return require_one_element(call, target);
}

COLD_RULE multilabel_margin_loss(rule_call *call, tensor self, tensor target, int64_t reduction,
                                 bool with_marks)
{
    TRY(check_labels(call, self, target));
    TRY(output_contiguous(call,
                          sizes_between(self, 0, reduction == REDUCE_NONE && self->rank == 2)));
    return with_marks ? output_contiguous(call, sizes_of(target)) : TINFER_OK;
}

COLD_RULE multilabel_margin_loss_backward(rule_call *call, tensor grad, tensor self, tensor target,
                                          int64_t reduction, tensor marks)
{
    TRY(check_labels(call, self, target));
    TRY(require_sizes(call, marks, sizes_of(target)));
    if (!is_surely_empty(self) && reduction == REDUCE_NONE && grad->rank)
        TRY(require_sizes(call, grad, DIMS(self->rank == 2 ? self->sizes[0] : 1)));
    return output_contiguous(call, sizes_of(self));
}
