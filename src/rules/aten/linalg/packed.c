/* Products of grouped, scaled and packed matrices. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/linalg/matrices.h"
#include "rules/aten/view/view.h"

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
    in_columns = dim_equal(call, strides[0], 1) &&
                 !dim_less(call, strides[1], dim_max(call, rows_of(self), 1));
    REQUIRE(in_columns || (must_equal(call, strides[1], 1) &&
                           must_be_at_most(call, dim_max(call, columns_of(self), 1), strides[0])),
            "expected {a} to have dense rows or columns", ARG(self));
    REQUIRE(must_be_multiple(call, strides[in_columns], elements_in_alignment(self)),
            "expected the rows or columns of {a} to start every {} bytes", ARG(self),
            LINE_ALIGNMENT);
    return TINFER_OK;
}

/* `offsets` splits a plain matrix into groups. The result's rows are padded to stay aligned. */
COLD_RULE grouped_mm(rule_call *call, tensor left, tensor right, optional_tensor offsets,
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

/* The scales are one number each, or a column for the left matrix and a row for the right. */
COLD_RULE scaled_mm(rule_call *call, tensor left, tensor right, tensor left_scale,
                    tensor right_scale, optional_tensor bias, optional_tensor result_scale)
{
    TRY(require_rank(call, left, 2));
    TRY(require_rank(call, right, 2));
    if (!dim_equal(call, element_count(call, left_scale), 1) ||
        !dim_equal(call, element_count(call, right_scale), 1)) {
        TRY_AS(VALUE_ERROR, require_sizes(call, left_scale, DIMS(rows_of(left), 1)));
        TRY_AS(VALUE_ERROR, require_sizes(call, right_scale, DIMS(1, columns_of(right))));
    }
    LET(product, matrix_product(call, left, right, NULL));
    TRY(unchecked(require_rank_between(call, left_scale, 0, 2)));
    TRY(unchecked(require_rank_between(call, right_scale, 0, 2)));
    if (result_scale)
        TRY(require_element_count(call, result_scale, 1));
    if (bias) {
        TRY(require_element_count(call, bias, columns_of(right)));
        TRY(unchecked(require_expandable(call, bias, sizes_of(product))));
    }
    return output_same(call, product);
}

/* The one scale of a matrix that has no swizzle, as its recipe wants it. */
static tinfer_status require_scale(rule_call *call, tensor_list scales, int_list recipe,
                                   int_list swizzle, int_list line_sizes)
{
    tensor scale;

    REQUIRE(scales.count == 1 && recipe.count == 1 && (uint64_t)recipe.items[0] <= SCALED_BY_LINE,
            "expected one scale for each matrix, or for each of its lines");
    REQUIRE(!swizzle.count || swizzle.items[0] == 0, "expected no swizzle on the CPU");
    scale = tensor_at(scales, 0);
    if (recipe.items[0] == SCALED_AS_A_WHOLE)
        return require_element_count(call, scale, 1);
    TRY(require_sizes(call, scale, line_sizes));
    REQUIRE(must_equal(call, scale->strides[1], 1), "expected {a} to have dense rows", ARG(scale));
    return TINFER_OK;
}

COLD_RULE scaled_mm_v2(rule_call *call, tensor left, tensor right, tensor_list left_scales,
                       int_list left_recipe, int_list left_swizzle, tensor_list right_scales,
                       int_list right_recipe, int_list right_swizzle, optional_tensor bias,
                       int_list contracted)
{
    TRY_AS(VALUE_ERROR, require_rank(call, left, 2));
    TRY_AS(VALUE_ERROR, require_rank(call, right, 2));
    if (is_surely_empty(left) || columns_of(right) == 0) {
        TRY(decline_expanded_destinations(call));
        return output_contiguous(call, DIMS(rows_of(left), columns_of(right)));
    }
    if (contracted.count)
        TRY_AS(VALUE_ERROR, require_list_length(call, contracted, 2, "contraction_dim"));
    TRY_AS(VALUE_ERROR,
           require_scale(call, left_scales, left_recipe, left_swizzle, DIMS(rows_of(left), 1)));
    TRY_AS(VALUE_ERROR, require_scale(call, right_scales, right_recipe, right_swizzle,
                                      DIMS(1, columns_of(right))));
    REQUIRE_AS(VALUE_ERROR, left_recipe.items[0] == right_recipe.items[0],
               "expected one recipe for both matrices");
    if (contracted.count)
        return decline(call, "what the kernel does with a contraction_dim is not known");
    TRY_AS(VALUE_ERROR, require_same_size(call, left, 1, right, 0));
    return scaled_mm(call, left, right, tensor_at(left_scales, 0), tensor_at(right_scales, 0), bias,
                     NULL);
}

RULE int_mm(rule_call *call, tensor left, tensor right)
{
    if (!out_argument(call)) {
        TRY(require_dim(call, left, 0));
        TRY(require_dim(call, right, 1));
    }
    return matrix_product(call, left, right, NULL);
}

COLD_RULE convert_weight_to_int4pack_for_cpu(rule_call *call, tensor self)
{
    TRY(require_rank(call, self, 2));
    REQUIRE(must_be_multiple(call, rows_of(self), 16) &&
                must_be_multiple(call, columns_of(self), 2),
            "expected {a} to have a multiple of 16 rows and of 2 columns, but got {} and {}",
            ARG(self), rows_of(self), columns_of(self));
    return output_contiguous(call, DIMS(rows_of(self), dim_div(call, columns_of(self), 2)));
}

COLD_RULE weight_int4pack_mm_for_cpu(rule_call *call, tensor input, tensor weight,
                                     int64_t group_size, tensor scales)
{
    TRY(require_dim(call, input, 1));
    TRY(require_dim(call, weight, 1));
    TRY(require_rank(call, input, 2));
    TRY(require_contiguous(call, input));
    TRY(require_contiguous(call, weight));
    TRY(require_size(call, weight, 1, dim_div(call, columns_of(input), 2)));
    REQUIRE(group_size == 32 || group_size == 64 || group_size == 128 || group_size == 256,
            "expected qGroupSize 32, 64, 128 or 256, but got {}", group_size);
    REQUIRE(must_be_multiple(call, columns_of(input), group_size),
            "expected qGroupSize {} to divide the {} columns of {a}", group_size, columns_of(input),
            ARG(input));
    if (!must_be_multiple(call, weight->sizes[0], 16))
        return decline(call, "which counts of rows {a} may have depends on the processor",
                       ARG(weight));
    TRY(require_rank(call, scales, 3));
    TRY(require_sizes(call, scales, DIMS(scales->sizes[0], weight->sizes[0], 2)));
    return output_contiguous(call, DIMS(rows_of(input), weight->sizes[0]));
}

COLD_RULE weight_int8pack_mm(rule_call *call, tensor input, tensor weight, tensor scales)
{
    TRY(require_dim(call, input, 1));
    TRY(require_rank(call, input, 2));
    TRY(require_dim(call, weight, 1));
    REQUIRE(must_equal(call, input->strides[1], 1), "expected {a} to have dense rows", ARG(input));
    TRY(require_contiguous(call, weight));
    TRY(require_same_size(call, input, 1, weight, 1));
    TRY(unchecked(require_rank(call, weight, 2)));
    TRY(require_sizes(call, scales, DIMS(rows_of(weight))));
    return linear(call, input, weight, NULL);
}

static tinfer_status require_blocks(rule_call *call, int64_t block_size, int64_t in_features)
{
    if (block_size <= 0)
        return decline(call, "what the kernel does with a block_size below 1 is not known");
    REQUIRE(block_size == in_features || (block_size % 32 == 0 && in_features % block_size == 0),
            "expected block_size to be in_features, or a multiple of 32 that divides it");
    return TINFER_OK;
}

/* Without Arm's kernels, the three are just laid end to end. */
COLD_RULE dyn_quant_pack_4bit_weight(rule_call *call, tensor weights, tensor scales,
                                     optional_tensor bias, int64_t block_size, int64_t in_features)
{
    const optional_tensor parts[] = {weights, scales, bias};
    tinfer_dim count = 0;

    TRY(require_blocks(call, block_size, in_features));
    for (int i = 0; i < 3 && parts[i]; i++)
        count = dim_add(call, count, element_count(call, parts[i]));
    if (bias) {
        LET(flat, viewed(call, bias, DIMS(-1)));
    }
    return output_contiguous(call, DIMS(count));
}

COLD_RULE dyn_quant_matmul_4bit(rule_call *call, tensor input, tensor packed, int64_t block_size,
                                int64_t in_features, int64_t out_features)
{
    tinfer_dim cells = dim_mul(call, in_features, out_features), needed, given;

    TRY(require_blocks(call, block_size, in_features));
    TRY(require_dim(call, input, 0));
    needed = dim_add(call, cells / 2, cells / block_size);
    given = element_count(call, packed);
    REQUIRE(usually_equal(call, given, needed) ||
                must_equal(call, given, dim_add(call, needed, out_features)),
            "expected {a} to have {} elements, and {} more with a bias, but got {}", ARG(packed),
            needed, out_features, given);
    TRY(unchecked(require_rank(call, packed, 1)));
    return output_contiguous(call, DIMS(input->sizes[0], out_features));
}
