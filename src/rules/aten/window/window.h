/* The arithmetic of a window that slides along one dimension, for numbers and symbols. */
#ifndef TINFER_RULES_ATEN_WINDOW_WINDOW_H
#define TINFER_RULES_ATEN_WINDOW_WINDOW_H

#include "rules/kit/rule.h"

/* The caller checks that the kernel, stride and dilation are positive. */
typedef struct window {
    tinfer_dim kernel, stride, dilation;
    tinfer_dim before, after; /* padding */
} window;

/* From the first element that the window reads to the last. */
static inline tinfer_dim window_span(rule_call *call, window sliding)
{
    return dim_add(call, dim_mul(call, sliding.dilation, dim_sub(call, sliding.kernel, 1)), 1);
}

/* The output size: how many places the window takes along `size`. It is below 1 when the window
 * does not fit. In ceil mode the last window may pass the end, but must start before the padding
 * that follows the input. */
static inline tinfer_dim window_count(rule_call *call, tinfer_dim size, window sliding,
                                      bool ceil_mode)
{
    tinfer_dim reach = dim_sub(call, sliding.after, window_span(call, sliding));

    if (ceil_mode)
        reach = dim_sub(call, dim_min(call, dim_add(call, reach, sliding.stride), 0), 1);
    reach = dim_add(call, size, dim_add(call, sliding.before, reach));
    return dim_add(call, sliding.stride == 1 ? reach : dim_div(call, reach, sliding.stride), 1);
}

/* The output size of a transposed convolution, in which padding is cut off the result. */
static inline tinfer_dim transposed_window_size(rule_call *call, tinfer_dim size, window sliding,
                                                tinfer_dim output_padding)
{
    tinfer_dim last_start = dim_mul(call, dim_sub(call, size, 1), sliding.stride);
    tinfer_dim whole = dim_add(call, last_start, window_span(call, sliding));

    return dim_sub(call, dim_add(call, whole, output_padding),
                   dim_add(call, sliding.before, sliding.after));
}

#endif
