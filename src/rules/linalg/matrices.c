#include "rules/linalg/matrices.h"

tinfer_status require_matrices(rule_call *call, tensor self)
{
    return require_rank_at_least(call, self, 2);
}

tinfer_status require_square(rule_call *call, tensor self)
{
    TRY(require_matrices(call, self));
    REQUIRE(rows_of(self) == columns_of(self),
            "expected {a} to hold square matrices, but they are {} by {}", ARG(self), rows_of(self),
            columns_of(self));
    return TINFER_OK;
}

tinfer_status output_batch(rule_call *call, int_list batch, int_list item)
{
    shape sizes;

    shape_set(&sizes, batch);
    shape_append(&sizes, item);
    return output_contiguous(call, shape_sizes(&sizes));
}

tinfer_status output_matrices(rule_call *call, int_list batch, tinfer_dim rows, tinfer_dim columns)
{
    shape sizes;

    shape_set(&sizes, batch);
    shape_append(&sizes, DIMS(rows, columns));
    return output_column_major(call, shape_sizes(&sizes));
}

tinfer_status output_omitted(rule_call *call)
{
    return output_contiguous(call, DIMS(0));
}
