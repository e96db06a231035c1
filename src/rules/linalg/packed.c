/* Products of grouped, scaled and packed matrices. */
#include "rules/linalg/matmul.h"
#include "rules/linalg/matrices.h"
#include "rules/reduce/checks.h"

enum { LINE_ALIGNMENT = 16 };

/* The numbers of torch.nn.functional.ScalingType. */
enum { SCALED_AS_A_WHOLE, SCALED_BY_LINE };

static tinfer_dim elements_in_alignment(tensor self)
{
    return item_size(self->dtype) ? LINE_ALIGNMENT / item_size(self->dtype) : 1;
}

static tinfer_status require_aligned_lines(rule_call *call, tensor self)
{
    const tinfer_dim *strides;
    bool in_columns;

    TRY(require_rank_between(call, self, 2, 3));
    strides = self->strides + self->rank - 2;
    in_columns = strides[0] == 1 && strides[1] >= dim_max(call, rows_of(self), 1);
    REQUIRE(in_columns || (strides[1] == 1 && strides[0] >= dim_max(call, columns_of(self), 1)),
            "expected {a} to have dense rows or columns", ARG(self));
    REQUIRE(strides[in_columns] % elements_in_alignment(self) == 0,
            "expected the rows or columns of {a} to start every {} bytes", ARG(self),
            LINE_ALIGNMENT);
    return TINFER_OK;
}

/* `offsets` splits a plain matrix into groups. The result's rows are padded to stay aligned. */
RULE grouped_product(rule_call *call, tensor left, tensor right, optional_tensor offsets,
                     optional_tensor bias)
{
    tensor groups = offsets ? offsets : left;
    tinfer_dim alignment = elements_in_alignment(left), row;

    TRY(require_aligned_lines(call, left));
    TRY(require_aligned_lines(call, right));
    REQUIRE(!bias, "expected bias to be None");
    REQUIRE(!offsets == (left->rank == 3 && right->rank == 3),
            "expected offs just when a matrix has rank 2");
    TRY(require_rank(call, groups, offsets ? 1 : 3));
    if (left->rank == 3 || right->rank == 3) {
        TRY(require_same_size(call, left, -1, right, -2));
        TRY(require_same_size(call, groups, 0, right->rank == 3 ? right : left, 0));
    }
    row = dim_mul(call, dim_ceil_div(call, columns_of(right), alignment), alignment);
    if (left->rank != right->rank)
        return output_strided(call, DIMS(rows_of(left), columns_of(right)), DIMS(row, 1).items);
    return output_strided(call, DIMS(groups->sizes[0], rows_of(left), columns_of(right)),
                          DIMS(dim_mul(call, rows_of(left), row), row, 1).items);
}

static tinfer_status require_elements(rule_call *call, optional_tensor self, tinfer_dim count)
{
    return self ? require_element_count(call, self, count) : TINFER_OK;
}

/* The scales are one number each, or a column for the left matrix and a row for the right. */
RULE scaled_product(rule_call *call, tensor left, tensor right, tensor left_scale,
                    tensor right_scale, optional_tensor bias, optional_tensor result_scale)
{
    LET(product, matrix_product(call, left, right, NULL));
    if (element_count(call, left_scale) != 1 || element_count(call, right_scale) != 1) {
        TRY(require_sizes(call, left_scale, DIMS(rows_of(left), 1)));
        TRY(require_sizes(call, right_scale, DIMS(1, columns_of(right))));
    }
    TRY(require_elements(call, result_scale, 1));
    TRY(require_elements(call, bias, columns_of(right)));
    return output_same(call, product);
}

RULE scaled_product_by_recipe(rule_call *call, tensor left, tensor right, tensor_list left_scales,
                              int_list left_recipe, tensor_list right_scales, int_list right_recipe,
                              optional_tensor bias, int_list contracted)
{
    bool by_line;

    if (left_scales.count != 1 || right_scales.count != 1 || left_recipe.count != 1 ||
        right_recipe.count != 1 || left_recipe.items[0] != right_recipe.items[0] ||
        (uint64_t)left_recipe.items[0] > SCALED_BY_LINE || contracted.count)
        return decline(call, "only one scale for each tensor, or for each line, has a rule");
    by_line = left_recipe.items[0] == SCALED_BY_LINE;
    TRY(require_rank(call, left, 2));
    TRY(require_rank(call, right, 2));
    TRY(require_element_count(call, tensor_at(left_scales, 0), by_line ? rows_of(left) : 1));
    TRY(require_element_count(call, tensor_at(right_scales, 0), by_line ? columns_of(right) : 1));
    return scaled_product(call, left, right, tensor_at(left_scales, 0), tensor_at(right_scales, 0),
                          bias, NULL);
}

RULE int4_weight(rule_call *call, tensor self)
{
    TRY(require_rank(call, self, 2));
    REQUIRE(rows_of(self) % 16 == 0 && columns_of(self) % 2 == 0,
            "expected {a} to have a multiple of 16 rows and of 2 columns, but got {} and {}",
            ARG(self), rows_of(self), columns_of(self));
    return output_contiguous(call, DIMS(rows_of(self), columns_of(self) / 2));
}

RULE int4_product(rule_call *call, tensor input, tensor weight, int64_t group_size, tensor scales)
{
    TRY(require_rank(call, input, 2));
    TRY(require_rank_at_least(call, weight, 2));
    TRY(require_contiguous(call, input));
    TRY(require_contiguous(call, weight));
    TRY(require_size(call, weight, 1, columns_of(input) / 2));
    REQUIRE(group_size == 32 || group_size == 64 || group_size == 128 || group_size == 256,
            "expected qGroupSize 32, 64, 128 or 256, but got {}", group_size);
    TRY(require_rank(call, scales, 3));
    TRY(require_sizes(call, scales, DIMS(scales->sizes[0], weight->sizes[0], 2)));
    return output_contiguous(call, DIMS(rows_of(input), weight->sizes[0]));
}

RULE int8_product(rule_call *call, tensor input, tensor weight, tensor scales)
{
    TRY(require_rank(call, input, 2));
    TRY(require_rank(call, weight, 2));
    REQUIRE(input->strides[1] == 1, "expected {a} to have dense rows", ARG(input));
    TRY(require_contiguous(call, weight));
    TRY(require_sizes(call, scales, DIMS(rows_of(weight))));
    return linear_layer(call, input, weight, NULL);
}

static tinfer_status require_blocks(rule_call *call, int64_t block_size, int64_t in_features)
{
    REQUIRE(block_size == in_features ||
                (block_size > 0 && block_size % 32 == 0 && in_features % block_size == 0),
            "expected block_size to be in_features, or a multiple of 32 that divides it");
    return TINFER_OK;
}

/* Without Arm's kernels, the three are just laid end to end. */
RULE dynamic_int4_weight(rule_call *call, tensor weights, tensor scales, optional_tensor bias,
                         int64_t block_size, int64_t in_features)
{
    tinfer_dim count = dim_add(call, element_count(call, weights), element_count(call, scales));

    TRY(require_blocks(call, block_size, in_features));
    return output_contiguous(call,
                             DIMS(dim_add(call, count, bias ? element_count(call, bias) : 0)));
}

RULE dynamic_int4_product(rule_call *call, tensor input, int64_t block_size, int64_t in_features,
                          int64_t out_features)
{
    TRY(require_rank_at_least(call, input, 1));
    TRY(require_blocks(call, block_size, in_features));
    return output_contiguous(call, DIMS(input->sizes[0], out_features));
}
