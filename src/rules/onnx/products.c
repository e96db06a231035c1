/* Reductions and products of matrices. */
#include "rules/aten/linalg/equation.h"
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/onnx/progressions.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"

/* Its least and greatest elements are at its ends. Runtimes differ on those of an empty one, for
 * which a symbol stands until it is known not to be. */
static void reduce_progression(rule_call *call, tensor data, fold operation)
{
    tinfer_dim count = element_count(call, data);
    tinfer_value *result, extreme;

    if ((operation != FOLD_MIN && operation != FOLD_MAX) ||
        known_element_count(&last_output(call)->tensor) != 1 || !begin_contents(call, &result))
        return;
    extreme = fold_two(call, operation, progression_element(call, data, 0),
                       progression_element(call, data, dim_sub(call, count, 1)), data->dtype);
    *result = proves_at_most(call->symbols, 1, count)
                  ? extreme
                  : choose_element(call, dim_element(dim_min(call, count, 1)), extreme,
                                   dim_element(fresh_size(call, INT64_MIN, UNKNOWN)), data->dtype);
}

ONNX_RULE onnx_reduce(rule_call *call, tensor data, int_list axes, bool keep_dims,
                      bool none_means_none, fold operation)
{
    dim_set reduced = axes.count || none_means_none ? 0 : EVERY_DIM;
    int64_t count = known_element_count(data);
    tinfer_value *result;

    if (!are_all_numbers(axes))
        return output_unknown_sizes(call, keep_dims        ? data->rank
                                          : axes.count < 0 ? -1
                                                           : data->rank - axes.count);
    for (int i = 0, dim; i < axes.count; i++) {
        TRY(wrap_dim(call, axes.items[i], data->rank, &dim));
        reduced |= DIM_BIT(dim);
        /* In an empty tensor, ONNX Runtime passes over an axis that is counted from the end. */
        if (axes.items[i] < 0 && is_surely_empty(data))
            return output_unknown_sizes(call, keep_dims ? data->rank : -1);
    }
    TRY(output_reduced(call, data, reduced, keep_dims));
    if (data->contents && !has_elements(data))
        reduce_progression(call, data, operation);
    if (operation == FOLD_NOTHING || !has_elements(data) || count < 1 ||
        known_element_count(&last_output(call)->tensor) != 1 || !begin_contents(call, &result))
        return TINFER_OK;
    *result = element_at(data, 0);
    for (int64_t i = 1; i < count; i++)
        *result = fold_two(call, operation, *result, element_at(data, i), data->dtype);
    return TINFER_OK;
}

/* Splits are written as differences of running sums. */
ONNX_RULE onnx_running(rule_call *call, tensor input, tinfer_dim axis, bool exclusive, bool reverse,
                       fold operation)
{
    tinfer_value *elements;
    int dim;

    if (is_number(axis))
        TRY(wrap_axis(call, axis, input->rank, &dim));
    TRY(output_sizes_of(call, input));
    if (!has_elements(input) || input->rank != 1 || exclusive || reverse)
        return TINFER_OK;
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
        elements[i] =
            i ? fold_two(call, operation, elements[i - 1], element_at(input, i), input->dtype)
              : element_at(input, 0);
    return TINFER_OK;
}

ONNX_RULE onnx_matmul(rule_call *call, tensor left, tensor right)
{
    shape sizes;

    TRY(matmul_sizes(call, left, right, &sizes));
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE onnx_gemm(rule_call *call, loose_tensor left, loose_tensor right, optional_tensor bias,
                    bool left_transposed, bool right_transposed)
{
    int_list sizes =
        DIMS(size_if_known(left, left_transposed), size_if_known(right, !right_transposed));

    if (left->rank >= 0 && right->rank >= 0) {
        TRY(require_rank(call, left, 2));
        TRY(require_rank(call, right, 2));
        TRY(require_same_size(call, left, !left_transposed, right, right_transposed));
    }
    if (bias)
        TRY(require_stretchable(call, bias, sizes));
    return output_sizes(call, sizes);
}

ONNX_RULE onnx_einsum(rule_call *call, tensor_list operands, string_value text)
{
    tinfer_dim sizes[MAX_RANK];
    equation read;
    dim_order axes;

    TRY(read_equation(call, text, operands, &read));
    for (int axis = 0; axis < read.axes; axis++)
        sizes[axis] = 1;
    for (int i = 0; i < operands.count; i++) {
        tensor operand = tensor_at(operands, i);

        TRY(read_term(call, &read, operand, axes));
        for (int dim = 0; dim < operand->rank; dim++) {
            tinfer_dim before = sizes[axes[dim]];

            REQUIRE(broadcast_each_case(call->symbols, &sizes[axes[dim]], operand->sizes[dim]),
                    "expected {a} to have size {} or 1 at dim {}, but got {}", ARG(operand), before,
                    dim, operand->sizes[dim]);
        }
    }
    return output_sizes(call, INTS(sizes, read.result_axes));
}

ONNX_RULE onnx_determinant(rule_call *call, tensor input)
{
    TRY(require_rank_at_least(call, input, 2));
    TRY(require_same_size(call, input, -2, input, -1));
    return output_sizes(call, sizes_between(input, 0, input->rank - 2));
}
