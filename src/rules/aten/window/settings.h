/* The kernel sizes, strides, padding and dilation that a call gives for its windows. */
#ifndef TINFER_RULES_ATEN_WINDOW_SETTINGS_H
#define TINFER_RULES_ATEN_WINDOW_SETTINGS_H

#include "rules/aten/window/window.h"
#include "rules/kit/images.h"

static inline tinfer_status require_setting(rule_call *call, int_list setting, int space,
                                            const char *name)
{
    REQUIRE(setting.count == space || setting.count == 1,
            "expected {s} to have one number, or one for each of {} dims, but got {}", WORDS(name),
            space, setting.count);
    return TINFER_OK;
}

static inline tinfer_status require_valid_window(rule_call *call, window sliding)
{
    TRY(require_at_least(call, sliding.kernel, 1, "the kernel size"));
    TRY(require_at_least(call, sliding.stride, 1, "stride"));
    TRY(require_at_least(call, sliding.dilation, 1, "dilation"));
    return require_at_least(call, sliding.before, 0, "padding");
}

static inline tinfer_status count_windows(rule_call *call, tinfer_dim size, window sliding,
                                          bool ceil_mode, tinfer_dim *count)
{
    *count = window_count(call, size, sliding, ceil_mode);
    REQUIRE(must_be_at_most(call, 1, *count),
            "a kernel of size {} with dilation {} does not fit in size {} with padding {}",
            sliding.kernel, sliding.dilation, size, sliding.before);
    return TINFER_OK;
}

/* window_count without ceil mode, or 0 unless the window is valid, fits, and has only numbers that
 * are too small to overflow. */
ALWAYS_INLINE tinfer_dim small_window_count(tinfer_dim size, window sliding)
{
    enum { SMALL_BITS = 30 };
    uint64_t seen = ((uint64_t)size - 1) | ((uint64_t)sliding.kernel - 1) |
                    ((uint64_t)sliding.stride - 1) | ((uint64_t)sliding.dilation - 1) |
                    (uint64_t)sliding.before;
    tinfer_dim reach;

    if (UNLIKELY(seen >> SMALL_BITS))
        return 0;
    reach = size + 2 * sliding.before - sliding.dilation * (sliding.kernel - 1) - 1;
    if (UNLIKELY(reach < 0))
        return 0;
    return 1 + (sliding.stride <= 2 ? reach >> (sliding.stride - 1) : reach / sliding.stride);
}

COLD tinfer_status slide_along_slowly(rule_call *call, tensor self, int dim, window sliding,
                                      bool ceil_mode, tinfer_dim *count);

/* Checks the window, and counts its places along a dim of `self`, which must have elements. */
ALWAYS_INLINE tinfer_status slide_along(rule_call *call, tensor self, int dim, window sliding,
                                        bool ceil_mode, tinfer_dim *count)
{
    *count = ceil_mode ? 0 : small_window_count(self->sizes[dim], sliding);
    return LIKELY(*count) ? TINFER_OK
                          : slide_along_slowly(call, self, dim, sliding, ceil_mode, count);
}

#endif
