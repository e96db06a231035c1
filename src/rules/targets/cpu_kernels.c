/* The CPU's table of kernel choices, and those that take only a few lines. */
#include "rules/targets/cpu.h"

static tinfer_status onednn_computes(rule_call *call, tinfer_dtype dtype, bool *computes)
{
    int isa = setting_of(call, TINFER_SETTING_ISA);

    if (isa == TINFER_ISA_OTHER)
        return decline(call, "what oneDNN takes is known only on x86-64");
    if (dtype == TINFER_F16)
        *computes = isa == TINFER_ISA_AVX2_VNNI_2 || isa >= TINFER_ISA_AVX512_FP16;
    else
        *computes = dtype != TINFER_BF16 || isa >= TINFER_ISA_AVX2_VNNI_2;
    return TINFER_OK;
}

tinfer_status onednn_takes(rule_call *call, tinfer_dtype dtype, bool *takes)
{
    *takes = dtype_in(dtype, DTYPE_BIT(F32) | DTYPE_BIT(BF16) | DTYPE_BIT(F16)) &&
             setting_of(call, TINFER_SETTING_ONEDNN);
    return *takes ? onednn_computes(call, dtype, takes) : TINFER_OK;
}

tinfer_status require_onednn_dtype(rule_call *call, tensor self)
{
    bool computes = true;

    if (self->dtype == TINFER_BF16 || self->dtype == TINFER_F16)
        TRY(onednn_computes(call, self->dtype, &computes));
    REQUIRE(computes, "{a} is {t}, for which oneDNN needs a newer instruction set", ARG(self),
            self->dtype);
    return TINFER_OK;
}

tinfer_status require_onednn_converts(rule_call *call, tensor self, tinfer_dtype dtype)
{
    if (self->dtype == dtype)
        return TINFER_OK;
    if (dtype == TINFER_F16 || (is_floating(self->dtype) && item_size(self->dtype) == 1))
        return decline(call, "whether oneDNN converts {t} to {t} is not known", self->dtype, dtype);
    REQUIRE(
        dtype_in(self->dtype, DTYPE_BIT(F32) | DTYPE_BIT(BF16) | DTYPE_BIT(U8) | DTYPE_BIT(I8)) ||
            (self->dtype == TINFER_F16 && dtype == TINFER_F32),
        "{a} is {t}, which oneDNN cannot convert to {t}", ARG(self), self->dtype, dtype);
    return TINFER_OK;
}

static tinfer_status mixed_gelu_backward(rule_call *call, tensor grad, tensor self)
{
    bool onednn = false;

    if (is_contiguous(call, self) && dim_less(call, 1, element_count(call, self)))
        TRY(onednn_takes(call, self->dtype, &onednn));
    if (!onednn)
        return TINFER_OK;
    TRY(require_onednn_converts(call, grad, self->dtype));
    return require_sizes(call, grad, sizes_of(self));
}

/* The kernel for lines gives no indices, which a gradient needs. */
static tinfer_status pools_lines(rule_call *call, tensor self, bool *lines)
{
    *lines = !needs_gradient(call, self);
    return TINFER_OK;
}

static tinfer_status sums_bags_directly(rule_call *call, tensor weight, optional_tensor scales,
                                        bool *directly)
{
    *directly = dtype_in(weight->dtype, DTYPE_BIT(F32) | DTYPE_BIT(BF16) | DTYPE_BIT(F16)) &&
                dim_equal(call, weight->strides[1], 1) &&
                (!scales || dim_equal(call, scales->strides[0], 1));
    return TINFER_OK;
}

/* PyTorch transforms with MKL on x86-64, and with PocketFFT elsewhere. */
static tinfer_status fourier_transform(rule_call *call, tensor self)
{
    if (setting_of(call, TINFER_SETTING_ISA) == TINFER_ISA_OTHER)
        return decline(call, "the layout of the transform of {a} is known only on x86-64",
                       ARG(self));
    return TINFER_OK;
}

/* Beside the dtypes that suit every kernel. */
static tinfer_dtype_set further_dtypes(const rule_call *call, inner_kernel kernel)
{
    switch (kernel) {
    case ADD_KERNEL:
        return DTYPE_BIT(B8) | DTYPE_BIT(C32);
    case FLIP_KERNEL:
        return DTYPE_BIT(B8) | QUANTIZED_DTYPES |
               (is_since(call, RELEASE(2, 14)) ? DTYPE_RANGE(U16, U64) : 0);
    case MM_KERNEL:
        return DTYPE_RANGE(F8E5M2, F8E4M3FNUZ);
    case SORT_KERNEL:
        return DTYPE_RANGE(U16, U64);
    case SUM_KERNEL:
        return DTYPE_BIT(B8);
    default:
        return 0;
    }
}

static tinfer_status has_inner_kernel(rule_call *call, inner_kernel kernel, tinfer_dtype dtype)
{
    static const char *const jobs[] = {[ADD_KERNEL] = "adds",
                                       [BMM_KERNEL] = "multiplies batches of",
                                       [DIVIDE_KERNEL] = "divides",
                                       [DOT_KERNEL] = "multiplies vectors of",
                                       [FLIP_KERNEL] = "flips single elements of",
                                       [MM_KERNEL] = "multiplies matrices of",
                                       [SCALE_KERNEL] = "multiplies one number with",
                                       [SCAN_FOR_MEMBERS_KERNEL] = "searches a few elements of",
                                       [SORT_KERNEL] = "sorts",
                                       [SUM_KERNEL] = "sums"};

    if (!dtype_in(dtype, further_dtypes(call, kernel)))
        return no_kernel(call, "the CPU has no kernel that {s} {t}", WORDS(jobs[kernel]), dtype);
    return TINFER_OK;
}

const device_kernels cpu_kernels = {
    .convolution = cpu_convolution,
    .convolution_backward = cpu_convolution_backward,
    .attention = cpu_attention,
    .flash_attention_backward = cpu_flash_attention_backward,
    .mixed_recurrence = cpu_mixed_recurrence,
    .mixed_gelu_backward = mixed_gelu_backward,
    .pools_lines = pools_lines,
    .sums_bags_directly = sums_bags_directly,
    .fourier_transform = fourier_transform,
    .inner_kernel = has_inner_kernel,
};
