/* The kernel that the CPU picks for a convolution, and what follows from it. */
#include "rules/targets/cpu.h"

/* All but the first two are PyTorch's own "slow" kernels. */
typedef enum backend { ONEDNN, NNPACK, PLAIN, DILATED, TRANSPOSED } backend;

enum { LARGE_BATCH = 16, LARGE_KERNEL = 4, LARGE_INPUT = 20480, LARGEST_NNPACK_KERNEL = 16 };

static bool is_all_ones(rule_call *call, int_list setting)
{
    for (int i = 0; i < setting.count; i++)
        if (is_number(setting.items[i]) && setting.items[i] != 1)
            return false;
    for (int i = 0; call->symbols && i < setting.count; i++)
        if (!dim_equal(call, setting.items[i], 1))
            return false;
    return true;
}

/* A 1-d convolution runs as a 2-d one of height 1. */
static tinfer_dim kernel_height(tensor weight)
{
    return weight->rank > 3 ? size_at(weight, -2) : 1;
}

/* PyTorch's own f32 kernels are faster on one small image, and on one thread with a 1x1 kernel. */
static bool is_worth_onednn(rule_call *call, const convolution_call *asked)
{
    const convolution_settings *settings = asked->settings;
    tensor input = asked->input;
    tinfer_dim width = size_at(asked->weight, -1), height = kernel_height(asked->weight);

    if (is_all_ones(call, DIMS(width, height)) && is_all_ones(call, settings->stride) &&
        is_all_ones(call, settings->dilation) && setting_of(call, TINFER_SETTING_THREADS) == 1 &&
        dim_less(call, input->sizes[0], LARGE_BATCH))
        return false;
    return !dim_equal(call, settings->groups, 1) ||
           !(dim_less(call, width, LARGE_KERNEL) || dim_less(call, height, LARGE_KERNEL)) ||
           !dim_equal(call, input->sizes[0], 1) ||
           dim_less(call, LARGE_INPUT,
                    product_of(call, sizes_between(input, 0, input->rank > 3 ? 4 : 3)));
}

static bool has_large_output_padding(rule_call *call, const convolution_call *asked)
{
    const convolution_settings *settings = asked->settings;

    for (int i = 0; settings->transposed && i < asked->input->rank - 2; i++)
        if (!dim_less(call, setting_at(settings->output_padding, i),
                      setting_at(settings->stride, i)))
            return true;
    return false;
}

/* For a convolution that is neither dilated nor transposed. NNPACK does not start without AVX2. */
static bool suits_nnpack(rule_call *call, const convolution_call *asked)
{
    tensor input = asked->input, weight = asked->weight;

    /* oneDNN takes every batch that is large enough. */
    if (input->dtype != TINFER_F32 || input->rank > 4 || setting_of(call, TINFER_SETTING_ONEDNN) ||
        !setting_of(call, TINFER_SETTING_NNPACK))
        return false;
    for (int i = 2; i < weight->rank; i++)
        if (dim_less(call, LARGEST_NNPACK_KERNEL, weight->sizes[i]) ||
            !dim_less(call, setting_at(asked->settings->padding, i - 2), weight->sizes[i]))
            return false;
    return !dim_less(call, input->sizes[0], LARGE_BATCH);
}

static backend own_backend(rule_call *call, const convolution_call *asked)
{
    if (asked->settings->transposed)
        return TRANSPOSED;
    if (!is_all_ones(call, asked->settings->dilation))
        return DILATED;
    return suits_nnpack(call, asked) ? NNPACK : PLAIN;
}

/* The two kernels between which the sizes decide. They are the same where the sizes do not. */
typedef struct candidates {
    backend for_large, for_small;
} candidates;

static tinfer_status list_candidates(rule_call *call, const convolution_call *asked,
                                     candidates *listed)
{
    tinfer_dtype dtype = asked->input->dtype;
    bool onednn;

    TRY(onednn_takes(call, dtype, &onednn));
    onednn = onednn && !has_large_output_padding(call, asked);
    listed->for_small = onednn && dtype != TINFER_F32 ? ONEDNN : own_backend(call, asked);
    listed->for_large = onednn ? ONEDNN : listed->for_small;
    if (listed->for_large == NNPACK && setting_of(call, TINFER_SETTING_ISA) < TINFER_ISA_AVX2)
        return decline(call, "whether NNPACK runs on this processor is not known");
    return TINFER_OK;
}

static backend choose_backend(rule_call *call, const convolution_call *asked, candidates listed)
{
    return listed.for_large == listed.for_small || is_worth_onednn(call, asked) ? listed.for_large
                                                                                : listed.for_small;
}

/* An operand on its way to the kernel. */
typedef struct operand {
    tinfer_tensor described;
    tinfer_dim sizes[MAX_IMAGE_RANK], strides[MAX_IMAGE_RANK];
} operand;

static void describe(operand *copy, tensor self)
{
    copy->described =
        (tinfer_tensor){.rank = self->rank, .sizes = copy->sizes, .strides = copy->strides};
    for (int i = 0; i < self->rank; i++) {
        copy->sizes[i] = self->sizes[i];
        copy->strides[i] = self->strides[i];
    }
}

static void make_contiguous(rule_call *call, operand *self, bool channels_last)
{
    int rank = self->described.rank;
    dim_order order;

    if (is_contiguous_in(call, &self->described,
                         channels_last ? channels_last_format(rank) : TINFER_CONTIGUOUS_FORMAT))
        return;
    for (int i = 0; i < rank; i++)
        order[i] = (uint8_t)(rank - 1 - i);
    if (channels_last)
        channels_last_order(rank, order);
    strides_in_order(call, sizes_of(&self->described), order, self->strides);
}

static void add_height(rule_call *call, operand *self)
{
    self->described.rank = 4;
    self->sizes[3] = self->sizes[2];
    self->strides[3] = self->strides[2];
    self->strides[2] = dim_mul(call, self->sizes[2], self->strides[2]);
    self->sizes[2] = 1;
}

static void take_one_group(rule_call *call, operand *self, int dim, tinfer_dim groups)
{
    bool channels_last = suggests_channels_last(call, &self->described);

    self->sizes[dim] = dim_div(call, self->sizes[dim], groups);
    make_contiguous(call, self, channels_last);
}

static bool either_suggests_channels_last(rule_call *call, operand *input, operand *weight)
{
    return suggests_channels_last(call, &input->described) ||
           suggests_channels_last(call, &weight->described);
}

/* The results of groups are joined by cat, to which a new [N,1,1,1] is contiguous. That shows only
 * in the strides of dims of size 1, so nothing is asked of symbols. */
static bool is_one_number_per_item(rule_call *call, tinfer_dim channels, int_list space)
{
    return channels == 1 && product_of(call, space) == 1;
}

/* Which results have their channels last. */
typedef struct layouts {
    bool output, grad_input, grad_weight;
    bool clashes; /* the kernel refuses the weight's gradient that it made itself */
} layouts;

static layouts layouts_of(rule_call *call, const convolution_call *asked, backend kernel)
{
    const convolution_settings *settings = asked->settings;
    bool by_group, channels_last;
    int space = asked->input->rank - 2;
    operand images, filters;
    layouts found;

    /* An f64 weight, which oneDNN meets only for its own gradient, rules channels-last out. */
    if (kernel == ONEDNN ? asked->weight->dtype == TINFER_F64 : space == 3)
        return (layouts){0};
    describe(&images, asked->input);
    describe(&filters, asked->weight);
    if (space == 1) {
        make_contiguous(call, &images, false);
        add_height(call, &images);
        add_height(call, &filters);
    }
    if (!either_suggests_channels_last(call, &images, &filters))
        return (layouts){0};
    by_group = kernel != ONEDNN && !dim_equal(call, settings->groups, 1);
    /* Each kernel looks again, at operands that were made contiguous for it. */
    make_contiguous(call, &images, kernel != NNPACK);
    make_contiguous(call, &filters, kernel != NNPACK);
    if (by_group) {
        take_one_group(call, &images, 1, settings->groups);
        take_one_group(call, &filters, 0, settings->groups);
    }
    channels_last = either_suggests_channels_last(call, &images, &filters);
    /* NNPACK leaves its gradients to the dilated kernel. */
    found = (layouts){channels_last && kernel != NNPACK, channels_last, channels_last, false};
    if (kernel == PLAIN || kernel == TRANSPOSED)
        found.grad_weight = suggests_channels_last(call, &filters.described);
    found.clashes = channels_last && !found.grad_weight && !dim_equal(call, filters.sizes[1], 1) &&
                    !is_all_ones(call, INTS(filters.sizes + 2, 2));
    if (by_group) {
        found.output &= !is_one_number_per_item(
            call, dim_div(call, asked->sizes[1], settings->groups), INTS(asked->sizes + 2, space));
        found.grad_input &=
            !is_one_number_per_item(call, images.sizes[1], INTS(images.sizes + 2, 2));
        found.grad_weight &=
            !is_one_number_per_item(call, filters.sizes[1], INTS(filters.sizes + 2, 2));
    }
    return found;
}

static bool differ_in_layouts(rule_call *call, const convolution_call *asked, candidates listed)
{
    layouts large = layouts_of(call, asked, listed.for_large);
    layouts small = layouts_of(call, asked, listed.for_small);

    for (int i = 2; listed.for_small == TRANSPOSED && i < asked->input->rank; i++)
        if (dim_equal(call, asked->sizes[i], 0))
            return true;
    return memcmp(&large, &small, sizeof large);
}

/* Each threshold would be a guard on symbolic sizes, so they are asked only if the kernel shows: in
 * the layouts, or else where `shows_otherwise`. */
static tinfer_status find_backend(rule_call *call, const convolution_call *asked,
                                  bool shows_otherwise, backend *found)
{
    candidates listed;

    TRY(list_candidates(call, asked, &listed));
    *found = call->symbols && !shows_otherwise && !differ_in_layouts(call, asked, listed)
                 ? listed.for_large
                 : choose_backend(call, asked, listed);
    return TINFER_OK;
}

/* Whether every kernel that might run gives the same, so that none need be picked. */
ALWAYS_INLINE bool is_plain_to_see(rule_call *call, const convolution_call *asked,
                                   bool *channels_last)
{
    tensor input = asked->input, weight = asked->weight;

    *channels_last = !(is_surely_channels_first(input) && is_surely_channels_first(weight));
    if (UNLIKELY(asked->settings->transposed))
        return false;
    /* The slow kernels may lose the layout between groups, and NNPACK has only the other. */
    return !*channels_last || (is_surely_channels_last(call, weight) &&
                               asked->settings->groups == 1 && !suits_nnpack(call, asked));
}

/* Only oneDNN gives a result without elements. */
static tinfer_status require_elements(rule_call *call, const convolution_call *asked,
                                      backend kernel)
{
    for (int i = 2; kernel == TRANSPOSED && i < asked->input->rank; i++)
        REQUIRE(must_be_filled(call, asked->sizes[i]), "the padding leaves no element at dim {}",
                i);
    return TINFER_OK;
}

/* Most slow kernels copy the bias into the result, and the transposed 2-d one adds it. */
static tinfer_status check_bias(rule_call *call, tensor input, tensor bias, backend kernel)
{
    if (kernel == ONEDNN || kernel == NNPACK || (kernel == TRANSPOSED && input->rank == 5))
        return require_same_dtype(call, input, bias);
    return kernel == TRANSPOSED ? require_addable(call, bias, input->dtype) : TINFER_OK;
}

static __attribute__((noinline)) tinfer_status convolve_with_backend(rule_call *call,
                                                                     const convolution_call *asked,
                                                                     optional_tensor bias,
                                                                     bool *channels_last)
{
    bool mixed = bias && bias->dtype != asked->input->dtype;
    backend kernel;

    TRY(find_backend(call, asked, mixed, &kernel));
    TRY(require_elements(call, asked, kernel));
    if (mixed)
        TRY(check_bias(call, asked->input, bias, kernel));
    *channels_last = layouts_of(call, asked, kernel).output;
    return TINFER_OK;
}

tinfer_status cpu_convolution(rule_call *call, const convolution_call *asked, optional_tensor bias,
                              bool *channels_last)
{
    if (LIKELY((!bias || bias->dtype == asked->input->dtype) &&
               is_plain_to_see(call, asked, channels_last)))
        return TINFER_OK;
    return convolve_with_backend(call, asked, bias, channels_last);
}

/* A kernel minds only the operands that the wanted gradients are made of. */
static tinfer_status check_mixed_operands(rule_call *call, const convolution_call *asked,
                                          tensor grad, any_value wanted, backend kernel)
{
    tensor input = asked->input;
    bool converts = kernel == ONEDNN && !asked->settings->transposed;

    if (flag_at(wanted, 1) || (flag_at(wanted, 2) && kernel == ONEDNN) ||
        (flag_at(wanted, 0) && !converts))
        TRY(require_same_dtype(call, input, grad));
    if (grad->dtype != input->dtype)
        return decline(call, "the gradients would have the dtype of {a}", ARG(grad));
    if (flag_at(wanted, 0))
        TRY(converts ? require_onednn_converts(call, asked->weight, input->dtype)
                     : require_same_dtype(call, input, asked->weight));
    for (uint32_t i = 0; i < 3; i++)
        if (flag_at(wanted, i))
            TRY(decline_other_dtype(call, (int)i, input->dtype));
    return TINFER_OK;
}

/* Only the dilated kernel takes more than floats, and the bias's gradient is a mere sum. */
static COLD tinfer_status check_odd_gradients(rule_call *call, const convolution_call *asked,
                                              any_value wanted)
{
    tinfer_dtype dtype = asked->input->dtype;
    backend kernel = own_backend(call, asked);

    if (call->target->assumes_kernels || (kernel == DILATED && dtype == TINFER_I64))
        return TINFER_OK;
    if (!flag_at(wanted, 0) && !flag_at(wanted, 1))
        return decline(call, "whether a kernel for {t} is needed for the bias alone is not known",
                       dtype);
    return no_kernel(call, "the CPU has no kernel for {t}; it takes f16, bf16, f32 and f64", dtype);
}

tinfer_status cpu_convolution_backward(rule_call *call, const convolution_call *asked, tensor grad,
                                       any_value wanted, gradient_layout *layout)
{
    bool mixed = grad->dtype != asked->input->dtype || grad->dtype != asked->weight->dtype;
    bool channels_last;
    backend kernel;
    layouts found;

    if (UNLIKELY(!dtype_in(asked->input->dtype, STANDARD_FLOATING_DTYPES)) &&
        grad->dtype == asked->input->dtype)
        TRY(check_odd_gradients(call, asked, wanted));
    if (LIKELY(!mixed && (flag_at(wanted, 1) || !flag_at(wanted, 2)) &&
               is_plain_to_see(call, asked, &channels_last))) {
        *layout = (gradient_layout){channels_last, channels_last, false};
        return TINFER_OK;
    }
    TRY(find_backend(call, asked, mixed || (flag_at(wanted, 2) && !flag_at(wanted, 1)), &kernel));
    TRY(require_elements(call, asked, kernel));
    if (mixed)
        TRY(check_mixed_operands(call, asked, grad, wanted, kernel));
    found = layouts_of(call, asked, kernel);
    REQUIRE(
        !found.clashes || !flag_at(wanted, 1),
        "the strides of {a} are channels-last but for a dim of size 1, which the kernel mistakes",
        ARG(asked->weight));
    *layout = (gradient_layout){found.grad_input, found.grad_weight, kernel == ONEDNN};
    return TINFER_OK;
}
