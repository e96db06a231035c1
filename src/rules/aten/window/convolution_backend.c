/* The kernel that PyTorch picks for a convolution, and the layout that follows from it.
 *
 * The choice is the one made with one thread, on a processor on which oneDNN takes bf16 and not f16
 * (AVX-512 without its FP16 part). Another choice shows in 3-d channels-last results. NNPACK is
 * never reached, since oneDNN takes every call that it could. */
#include "rules/aten/window/convolution.h"

enum { LARGE_BATCH = 16, LARGE_KERNEL = 4, LARGE_INPUT = 20480 };

/* An operand on its way to the kernel. */
typedef struct operand {
    tinfer_tensor described;
    tinfer_dim sizes[MAX_IMAGE_RANK], strides[MAX_IMAGE_RANK];
} operand;

static bool is_all_ones(int_list setting)
{
    for (int i = 0; i < setting.count; i++)
        if (setting.items[i] != 1)
            return false;
    return true;
}

bool convolves_with_onednn(rule_call *call, tensor input, tensor weight,
                           const convolution_settings *settings)
{
    tinfer_dim width = size_at(weight, -1), height = weight->rank > 3 ? size_at(weight, -2) : 1;

    if (input->dtype != TINFER_F32 && input->dtype != TINFER_BF16)
        return false;
    for (int i = 0; settings->transposed && i < input->rank - 2; i++)
        if (!dim_less(call, setting_at(settings->output_padding, i),
                      setting_at(settings->stride, i)))
            return false;
    if (input->dtype == TINFER_BF16)
        return true;
    if (is_all_ones(settings->stride) && is_all_ones(settings->dilation) && width == 1 &&
        height == 1 && dim_less(call, input->sizes[0], LARGE_BATCH))
        return false;
    return settings->groups != 1 ||
           !(dim_less(call, width, LARGE_KERNEL) || dim_less(call, height, LARGE_KERNEL)) ||
           !dim_equal(call, input->sizes[0], 1) ||
           dim_less(call, LARGE_INPUT,
                    product_of(call, sizes_between(input, 0, input->rank > 3 ? 4 : 3)));
}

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

/* The results of groups are joined by cat, to which a new [N,1,1,1] is contiguous. */
static bool is_one_number_per_item(tinfer_dim channels, int_list space)
{
    return channels == 1 && is_all_ones(space);
}

convolution_layout layout_of_convolution(rule_call *call, tensor input, tensor weight,
                                         const convolution_settings *settings,
                                         const tinfer_dim *sizes)
{
    convolution_layout layout;
    bool channels_last, onednn, by_group;
    operand images, filters;

    if (is_surely_channels_first(input) && is_surely_channels_first(weight))
        return (convolution_layout){false, false, false};
    if (is_surely_channels_last(call, weight) &&
        (settings->groups == 1 || convolves_with_onednn(call, input, weight, settings)))
        return (convolution_layout){true, true, true};
    describe(&images, input);
    describe(&filters, weight);
    if (input->rank == 3) {
        make_contiguous(call, &images, false);
        add_height(call, &images);
        add_height(call, &filters);
    }
    channels_last = either_suggests_channels_last(call, &images, &filters) &&
                    (input->rank < 5 || convolves_with_onednn(call, input, weight, settings));
    if (!channels_last)
        return (convolution_layout){false, false, false};
    /* Each kernel looks again, at operands that were made contiguous for it. */
    make_contiguous(call, &images, true);
    make_contiguous(call, &filters, true);
    if (settings->groups == 1 && suggests_channels_last(call, &filters.described))
        return (convolution_layout){true, true, true};
    onednn = convolves_with_onednn(call, input, weight, settings);
    by_group = settings->groups != 1 && !onednn;
    if (by_group) {
        take_one_group(call, &images, 1, settings->groups);
        take_one_group(call, &filters, 0, settings->groups);
    }
    channels_last = either_suggests_channels_last(call, &images, &filters);
    layout = (convolution_layout){channels_last, channels_last, channels_last};
    /* The plain and the transposed slow kernels lay the weight's gradient out as the weight. */
    if (!onednn && (settings->transposed || is_all_ones(settings->dilation)))
        layout.grad_weight = suggests_channels_last(call, &filters.described);
    if (by_group) {
        layout.output &= !is_one_number_per_item(dim_div(call, sizes[1], settings->groups),
                                                 INTS(sizes + 2, input->rank - 2));
        layout.grad_input &= !is_one_number_per_item(images.sizes[1], INTS(images.sizes + 2, 2));
        layout.grad_weight &= !is_one_number_per_item(filters.sizes[1], INTS(filters.sizes + 2, 2));
    }
    return layout;
}
