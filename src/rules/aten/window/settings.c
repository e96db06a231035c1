#include "rules/aten/window/settings.h"

tinfer_status slide_along_slowly(rule_call *call, tensor self, int dim, window sliding,
                                 bool ceil_mode, tinfer_dim *count)
{
    REQUIRE(must_be_filled(call, self->sizes[dim]),
            "expected {a} to have elements, but it has size 0 at dim {}", ARG(self), dim);
    TRY(require_valid_window(call, sliding));
    return count_windows(call, self->sizes[dim], sliding, ceil_mode, count);
}
