#include "rules/aten/linalg/matrices.h"

tinfer_status require_matrices(rule_call *call, tensor self)
{
    return require_rank_at_least(call, self, 2);
}

tinfer_status require_square(rule_call *call, tensor self)
{
    TRY(require_matrices(call, self));
    REQUIRE(must_equal(call, rows_of(self), columns_of(self)),
            "expected {a} to hold square matrices, but they are {} by {}", ARG(self), rows_of(self),
            columns_of(self));
    return TINFER_OK;
}

tinfer_status output_diagonals(rule_call *call, tensor self)
{
    return output_batch(call, batch_of(self), DIMS(diagonal_length(call, self)));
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

bool is_fit_for_lapack(rule_call *call, optional_tensor out, tensor wanted, tinfer_dtype dtype)
{
    if (!out || out->dtype != dtype || is_empty(call, out))
        return !out || out->dtype == dtype;
    if (!same_sizes(call, sizes_of(out), sizes_of(wanted)))
        return false;
    for (int i = 0; i < out->rank; i++)
        if (breaks_run(call, out, i, wanted->strides[i]))
            return false;
    return true;
}

tinfer_status output_of_lapack(rule_call *call, tensor wanted, bool copied)
{
    return copied ? output_contiguous(call, sizes_of(wanted)) : output_same(call, wanted);
}

tinfer_status output_lapack_matrices(rule_call *call, tensor self, int index, tinfer_dtype dtype)
{
    LET(wanted, output_column_major(call, sizes_of(self)));
    return output_of_lapack(call, wanted,
                            !is_fit_for_lapack(call, out_argument_at(call, index), wanted, dtype));
}
