/* A weight given as a direction `v` and a length `g` for each slice along one dim. */
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/norms.h"
#include "rules/aten/view/view.h"
#include "rules/targets/kernels.h"
#include "types/result_type.h"

static bool is_outer_dim(tensor v, int64_t dim)
{
    return dim == 0 || dim == v->rank - 1;
}

static tinfer_status require_outer_dim(rule_call *call, tensor v, int64_t dim)
{
    REQUIRE(is_outer_dim(v, dim), "expected dim to be the first or the last, but got {}", dim);
    return require_dim(call, v, 0);
}

static tinfer_status require_lengths(rule_call *call, tensor v, tensor g, int64_t dim)
{
    TRY(require_outer_dim(call, v, dim));
    REQUIRE(must_be_at_most(call, v->sizes[dim], element_count(call, g)),
            "expected {a} to have {} elements, but got {}", ARG(g), v->sizes[dim],
            element_count(call, g));
    return TINFER_OK;
}

static tinfer_status require_all_contiguous(rule_call *call, const tensor *operands, int count)
{
    for (int i = 0; i < count; i++)
        TRY(require_contiguous(call, operands[i]));
    return TINFER_OK;
}

/* The norms take the very strides of `g`. */
COLD_RULE weight_norm_interface(rule_call *call, tensor v, tensor g, int64_t dim)
{
    TRY(require_lengths(call, v, g, dim));
    TRY(output_contiguous(call, sizes_of(v)));
    return output_strided(call, sizes_of(g), g->strides);
}

/* Of `g` over the norms of `v`. */
static tinfer_dtype scale_dtype(const rule_call *call, tensor v, tensor g, int norms_rank)
{
    const tinfer_tensor norms = {.dtype = real_dtype_of(v->dtype), .rank = norms_rank};
    promotion scale = {0};

    promotion_add_tensor(&scale, g, call->default_dtype);
    promotion_add_tensor(&scale, &norms, call->default_dtype);
    return promotion_result(&scale);
}

COLD_RULE weight_norm(rule_call *call, tensor v, tensor g, int64_t dim)
{
    if (is_outer_dim(v, dim)) {
        TRY(require_lengths(call, v, g, dim));
        if (is_complex(v->dtype) && !call->target->assumes_kernels)
            return no_kernel(call, "the kernel for the first or the last dim takes no {t}",
                             v->dtype);
        TRY(require_same_dtype(call, v, g));
        return output_contiguous(call, sizes_of(v));
    }
    LET(direction, made_contiguous(call, v, TINFER_CONTIGUOUS_FORMAT));
    LET(length, made_contiguous(call, g, TINFER_CONTIGUOUS_FORMAT));
    LET(norms, norm_except_dim(call, direction, 2, dim));
    REQUIRE(!g->rank != !norms->rank || promote_types(g->dtype, v->dtype),
            "cannot promote {t} with {t}", g->dtype, v->dtype);
    if (is_complex(g->dtype))
        TRY(require_kernel(call, DIVIDE_KERNEL, scale_dtype(call, v, g, norms->rank)));
    LET(scale, binary(call, length, norms));
    return binary(call, direction, scale);
}

COLD_RULE weight_norm_interface_backward(rule_call *call, tensor v, tensor g, tensor norms,
                                         int64_t dim)
{
    TRY(require_all_contiguous(call, (const tensor[]){v, g, norms}, 3));
    TRY(require_lengths(call, v, g, dim));
    TRY(output_contiguous(call, sizes_of(v)));
    return output_contiguous(call, sizes_of(g));
}

/* (g / norms) * (grad - v * sums / norms ** 2), and sums / norms. */
COLD_RULE weight_norm_differentiable_backward(rule_call *call, tensor grad, tensor v, tensor g,
                                              tensor norms, int64_t dim)
{
    TRY(require_all_contiguous(call, (const tensor[]){grad, v, g, norms}, 4));
    TRY(require_outer_dim(call, v, dim));
    LET(products, binary(call, grad, v));
    if (!must_have_elements(call, products) ||
        require_sizes(call, products, sizes_of(v)) != TINFER_OK)
        return decline(call, "the gradients are not known where {a} is empty or broadcast", ARG(v));
    if (!g->rank && g->dtype != v->dtype)
        return decline(
            call, "the results' dtypes are not known where {a} has no dims and a dtype of its own",
            ARG(g));
    LET(sums, output_reduced(call, v, ~DIM_BIT(dim), true));
    TRY(ternary_uncast(call, g, norms, products));
    return binary(call, sums, norms);
}
