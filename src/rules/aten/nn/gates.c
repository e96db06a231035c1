/* Activations whose slope is a tensor: a gate, a learnt weight or random noise. */
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

static tinfer_status half_along(rule_call *call, tensor self, int64_t dim)
{
    int wrapped;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &wrapped));
    REQUIRE(must_be_multiple(call, self->sizes[wrapped], 2),
            "expected {a} to have an even size at dim {}, but got {}", ARG(self), wrapped,
            self->sizes[wrapped]);
    return narrowed(call, self, wrapped, 0, dim_div(call, self->sizes[wrapped], 2));
}

RULE glu(rule_call *call, tensor self, int64_t dim)
{
    LET(half, half_along(call, self, dim));
    TRY(require_out_apart(call, 0, half));
    return binary(call, half, half);
}

RULE glu_backward(rule_call *call, tensor grad, tensor self, int64_t dim)
{
    LET(half, half_along(call, self, dim));
    TRY(require_expandable(call, grad, sizes_of(half)));
    return output_contiguous(call, sizes_of(self));
}

static bool is_half_along(tensor half, tensor whole, int dim)
{
    bool fits = half->rank == whole->rank;

    for (int i = 0; fits && i < half->rank; i++)
        fits = whole->sizes[i] >= 0 && half->sizes[i] == whole->sizes[i] >> (i == dim);
    return fits;
}

RULE glu_jvp(rule_call *call, tensor result, tensor self, tensor tangent, int64_t dim)
{
    int wrapped;

    TRY(wrap_dim(call, dim, self->rank, &wrapped));
    TRY(require_dim(call, result, wrapped));
    if (identical_dims(sizes_of(self), sizes_of(tangent)) && is_half_along(result, self, wrapped))
        return output_like(call, result, NO_FORMAT);
    LET(gate, narrowed(call, self, wrapped, result->sizes[wrapped], result->sizes[wrapped]));
    LET(gate_tangent,
        narrowed(call, tangent, wrapped, result->sizes[wrapped], result->sizes[wrapped]));
    return output_elementwise_like(call, result, (const tensor[]){result, gate, gate_tangent}, 3);
}

/* The tangents of the two halves, joined. */
COLD_RULE glu_backward_jvp(rule_call *call, tensor grad_self, tensor grad, tensor self,
                           tensor grad_tangent, tensor tangent, int64_t dim)
{
    const tensor wholes[] = {grad_self, self, tangent};
    int wrapped;
    shape sizes;

    TRY(wrap_dim(call, dim, self->rank, &wrapped));
    TRY(require_dim(call, grad, wrapped));
    shape_set(&sizes, sizes_of(grad_tangent));
    for (int i = 0; i < 3; i++) {
        LET(first, narrowed(call, wholes[i], wrapped, 0, grad->sizes[wrapped]));
        LET(half, narrowed(call, wholes[i], wrapped, grad->sizes[wrapped], grad->sizes[wrapped]));
        TRY(broadcast_into(call, &sizes, sizes_of(half), wholes[i]));
        if (sizes.rank > 3 &&
            !(is_contiguous(call, wholes[i]) && is_contiguous(call, grad_tangent)))
            return decline(call,
                           "whether the result of strided operands is channels-last is not known");
    }
    sizes.sizes[wrapped] = dim_mul(call, sizes.sizes[wrapped], 2);
    return output_contiguous(call, shape_sizes(&sizes));
}

RULE prelu_kernel(rule_call *call, tensor self, tensor weight)
{
    return output_elementwise_like(call, self, (const tensor[]){self, weight}, 2);
}

RULE prelu(rule_call *call, tensor self, tensor weight)
{
    TRY(require_rank_between(call, weight, 0, 1));
    if (weight->rank)
        TRY(require_expandable_size(call, weight, 0, self->rank > 1 ? self->sizes[1] : 1));
    return output_like(call, self, NO_FORMAT);
}

RULE prelu_kernel_backward(rule_call *call, tensor grad, tensor self, tensor weight)
{
    TRY(ternary_uncast(call, self, weight, grad));
    return ternary_uncast(call, self, weight, grad);
}

/* Without `noise`, the operator makes its own. */
COLD_RULE rrelu(rule_call *call, tensor self, optional_tensor noise, scalar_value lower,
                scalar_value upper, bool returns_noise)
{
    REQUIRE(noise || scalar_number(call, lower) <= scalar_number(call, upper),
            "expected lower to be at most upper, but got {f} and {f}",
            REAL(scalar_number(call, lower)), REAL(scalar_number(call, upper)));
    if (noise)
        TRY(require_sizes(call, noise, sizes_of(self)));
    if (!returns_noise || !noise)
        return output_contiguous(call, sizes_of(self));
    TRY(output_like(call, self, NO_FORMAT));
    return output_like(call, noise, NO_FORMAT);
}

/* In training the out= form is written to as it is, and otherwise it is leaky_relu's. */
COLD_RULE rrelu_with_noise_out(rule_call *call, tensor self, tensor noise, bool training,
                               tensor out)
{
    TRY(require_sizes(call, noise, sizes_of(self)));
    if (!training)
        TRY(require_apart(call, out, self));
    else if (require_sizes(call, out, sizes_of(self)) != TINFER_OK)
        return decline(call, "the kernel does not resize {a}, and what it writes then is not known",
                       ARG(out));
    return unary(call, self);
}

COLD_RULE rrelu_with_noise_backward(rule_call *call, tensor grad, tensor self, tensor noise,
                                    scalar_value lower, scalar_value upper, bool training,
                                    bool self_is_result)
{
    if (training)
        return binary(call, noise, grad);
    REQUIRE(!self_is_result || !(scalar_number(call, lower) + scalar_number(call, upper) < 0),
            "the result does not tell the gradient of a negative slope");
    return binary(call, self, grad);
}
