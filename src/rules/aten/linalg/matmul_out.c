/* matmul and linear with out=, which they write through views that depend on the operands. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

/* `product` has the sizes of a matmul that is written to `out`. A vector times a matrix is written
 * as a row and then squeezed, and a folded batch is written through a view. */
static tinfer_status output_product_into(rule_call *call, tensor left, tensor right, tensor product,
                                         tensor out)
{
    if (left->rank == 1 && right->rank == 2) {
        bool is_row = same_sizes(call, sizes_of(out), DIMS(1, product->sizes[0]));

        LET(row, is_row ? squeezed(call, out, DIMS(0)) : output_same(call, product));
        TRY(require_no_overlap(call, row));
        return output_argument_as(call, out, row);
    }
    LET(batch, left->rank == 1 && right->rank > 2 ? transposed(call, right, -2, -1)
                                                  : output_same(call, left));
    if (!is_packed(call, out) && folds_batch(call, batch, left->rank == 1 ? left : right) &&
        same_sizes(call, sizes_of(out), sizes_of(product))) {
        LET(folded, flattened(call, out, 0, batch->rank - 2));
        if (ARG(folded) < 0)
            TRY(require_expandable(call, folded, sizes_of(out)));
    }
    return output_same(call, product);
}

COLD_RULE matmul_out(rule_call *call, tensor left, tensor right, tensor out)
{
    TRY(decline_expanded_destinations(call));
    LET(product, matmul(call, left, right));
    return output_product_into(call, left, right, product, out);
}

/* Unlike linear, this folds no batch for the bias's sake. */
COLD_RULE linear_out(rule_call *call, tensor input, tensor weight, optional_tensor bias, tensor out)
{
    LET(columns, matrix_transposed(call, weight));
    if (bias && input->rank == 2) {
        TRY(require_same_dtype(call, input, bias));
        TRY(matrix_product(call, input, columns, bias));
        LET(spread, expanded(call, bias, sizes_of(&last_output(call)->tensor)));
        return require_out_apart(call, 0, spread);
    }
    TRY(matmul_out(call, input, columns, out));
    TRY(require_out_apart(call, 0, bias));
    return bias ? require_expandable(call, bias, sizes_of(&last_output(call)->tensor)) : TINFER_OK;
}
