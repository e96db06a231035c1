/* im2col and col2im: each window of an image is one column. */
#include "rules/aten/window/settings.h"
#include "rules/kit/images.h"

static tinfer_status count_columns(rule_call *call, int_list size, int_list kernel,
                                   int_list dilation, int_list padding, int_list stride,
                                   tinfer_dim *columns)
{
    TRY(require_list_length(call, size, 2, "output_size"));
    TRY(require_list_length(call, kernel, 2, "kernel_size"));
    TRY(require_list_length(call, dilation, 2, "dilation"));
    TRY(require_list_length(call, padding, 2, "padding"));
    TRY(require_list_length(call, stride, 2, "stride"));
    *columns = 1;
    for (int i = 0; i < 2; i++) {
        window sliding = {kernel.items[i], stride.items[i], dilation.items[i], padding.items[i],
                          padding.items[i]};
        tinfer_dim count;

        TRY(require_valid_window(call, sliding));
        TRY(require_at_least(call, size.items[i], 1, "the image's size"));
        TRY(count_windows(call, size.items[i], sliding, false, &count));
        *columns = dim_mul(call, *columns, count);
    }
    return TINFER_OK;
}

/* The kernels add a missing batch to the result and take it off again, which restrides out=. */
static tinfer_status output_items(rule_call *call, int_list batch, int_list item)
{
    TRY(output_batch(call, batch, item));
    return batch.count ? TINFER_OK : restride_destination(call);
}

RULE im2col(rule_call *call, tensor self, int_list kernel, int_list dilation, int_list padding,
            int_list stride)
{
    tinfer_dim columns;

    TRY(require_dim(call, self, 2));
    TRY(require_images(call, self, 2));
    TRY(count_columns(call, sizes_between(self, self->rank - 2, self->rank), kernel, dilation,
                      padding, stride, &columns));
    return output_items(call, sizes_between(self, 0, self->rank - 3),
                        DIMS(dim_mul(call, size_at(self, -3), product_of(call, kernel)), columns));
}

RULE col2im(rule_call *call, tensor self, int_list size, int_list kernel, int_list dilation,
            int_list padding, int_list stride)
{
    tinfer_dim columns, area;

    TRY(require_images(call, self, 1));
    TRY(count_columns(call, size, kernel, dilation, padding, stride, &columns));
    TRY(require_size(call, self, -1, columns));
    area = product_of(call, kernel);
    REQUIRE(must_be_multiple(call, size_at(self, -2), area),
            "expected size {} of {a} to be a multiple of the kernel's {} elements",
            size_at(self, -2), ARG(self), area);
    return output_items(call, sizes_between(self, 0, self->rank - 2),
                        DIMS(dim_div(call, size_at(self, -2), area), size.items[0], size.items[1]));
}
