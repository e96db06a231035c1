/* Operators that tell a tensor's shape, or give its elements another. */
#include "rules/aten/view/view.h"
#include "rules/onnx/contents.h"
#include "types/symbols/assumptions.h"
#include "types/symbols/bounds.h"
#include "types/symbols/cases.h"
#include "types/symbols/simplify.h"

ONNX_RULE onnx_shape(rule_call *call, loose_tensor data, optional_int start, optional_int end)
{
    tinfer_dim first, last;
    tinfer_value *elements;

    if (data->rank < 0)
        return output_unknown_sizes(call, 1);
    first = slice_bound(call, start.value, data->rank);
    last = end.given ? slice_bound(call, end.value, data->rank) : data->rank;
    TRY(output_sizes(call, DIMS(last > first ? last - first : 0)));
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
        elements[i] = dim_element(data->sizes[first + i]);
    return TINFER_OK;
}

ONNX_RULE onnx_size(rule_call *call, loose_tensor data)
{
    tinfer_value *elements;

    TRY(output_sizes(call, NO_DIMS));
    if (data->rank >= 0 && begin_contents(call, &elements))
        *elements = dim_element(element_count(call, data));
    return TINFER_OK;
}

static tinfer_status output_reshaped(rule_call *call, loose_tensor data, int_list sizes)
{
    TRY(output_sizes(call, sizes));
    copy_contents(call, data);
    return TINFER_OK;
}

static bool is_filled(rule_call *call, tinfer_dim size)
{
    return proves_at_most(call->symbols, 1, size);
}

/* Whatever a size is, it is what the elements leave for it if none of the others can be 0. */
static void infer_lone_doubt(rule_call *call, loose_tensor data, shape *wanted, bool allow_zero)
{
    int doubtful = -1;

    for (int i = 0; i < data->rank; i++)
        if (data->sizes[i] == UNKNOWN)
            return;
    for (int i = 0; i < wanted->rank; i++) {
        bool copies = wanted->sizes[i] == 0 && !allow_zero;

        if (is_filled(call, copies ? size_if_known(data, i) : wanted->sizes[i]))
            continue;
        if (doubtful >= 0 || is_number(wanted->sizes[i]))
            return;
        doubtful = i;
    }
    if (data->rank >= 0 && doubtful >= 0)
        wanted->sizes[doubtful] = -1;
}

/* Whether the tensor has no elements wherever `size` is negative. */
static bool is_empty_below_zero(rule_call *call, loose_tensor data, tinfer_dim size)
{
    size_t facts = call->symbols->fact_count;
    bool is = data->rank >= 0 && must_be_at_most(call, size, -1) &&
              simplified(call->symbols, element_count(call, data)) == 0;

    keep_facts(call->symbols, facts);
    return is;
}

/* What a symbolic size asks for. Where it comes to 0 it copies, and where to -1 it is inferred. */
static tinfer_status resolve_size(rule_call *call, loose_tensor data, int dim, bool allow_zero,
                                  bool may_be_inferred, tinfer_dim *size)
{
    bool has_own = data->rank < 0 || dim < data->rank;
    tinfer_dim own = allow_zero || !has_own ? 0 : size_if_known(data, dim);
    tinfer_dim least = may_be_inferred ? -1 : 0;

    REQUIRE(must_be_at_most(call, least, *size),
            "expected a size of {} or more at dim {}, but got {}", least, dim, *size);
    if (!proves_at_most(call->symbols, 0, *size)) {
        own = dim_mul(call, own, dim_add(call, dim_min(call, *size, 0), 1));
        *size = is_empty_below_zero(call, data, *size) ? dim_max(call, *size, 0) : UNKNOWN;
    } else if (!allow_zero && !has_own) {
        REQUIRE(must_be_at_most(call, 1, *size), "the size 0 at dim {} has no dim of {a} to copy",
                dim, ARG(data));
    }
    if (own == UNKNOWN && *size != UNKNOWN && !is_filled(call, *size))
        own = fresh_size(call, 0, UNKNOWN);
    *size = nonzero_or(call->symbols, *size, own);
    return TINFER_OK;
}

/* `wanted` and `elements` leave out some sizes, whose product is `kept`. Where that is 0, any sizes
 * fit; but a model that runs only then has a conflict. */
static tinfer_status fit_elements(rule_call *call, int_list wanted, bool has_inferred,
                                  tinfer_dim elements, tinfer_dim kept, tinfer_dim *sizes)
{
    tinfer_dim asked = product_of(call, wanted);

    if (!has_inferred && judge_equal(call->symbols, asked, elements) == VERDICT_OPEN) {
        memcpy(sizes, wanted.items, (size_t)wanted.count * sizeof *sizes);
        must_equal(call, dim_mul(call, kept, asked), dim_mul(call, kept, elements));
        return TINFER_OK;
    }
    REQUIRE(!has_inferred || asked > 0 ||
                must_be_at_most(call, 1, dim_mul(call, kept, dim_sub(call, 0, asked))),
            "the size -1 is ambiguous beside a size of 0");
    return infer_sizes(call, wanted, elements, sizes);
}

/* A size that stays where it is takes no part in the arithmetic, so it may well be unknown. */
ONNX_RULE onnx_reshape(rule_call *call, loose_tensor data, int_list sizes, bool allow_zero)
{
    tinfer_dim elements = data->rank < 0 ? UNKNOWN : 1, kept_elements = 1;
    bool has_inferred = false;
    shape wanted, result;
    dim_set kept = 0;

    if (!sizes.given || sizes.count < 0 || sizes.count > MAX_RANK)
        return output_unknown_sizes(call, sizes.given ? sizes.count : -1);
    shape_set(&wanted, sizes);
    infer_lone_doubt(call, data, &wanted, allow_zero);
    for (int i = 0; i < sizes.count; i++)
        has_inferred |= wanted.sizes[i] == -1;
    for (int i = 0; i < sizes.count; i++) {
        tinfer_dim *size = &wanted.sizes[i], own = size_if_known(data, i);
        bool copies = *size == 0 && !allow_zero;

        REQUIRE(!copies || data->rank < 0 || i < data->rank,
                "the size 0 at dim {} has no dim of {a} to copy", i, ARG(data));
        if (copies || provably_equal(*size, own)) {
            *size = is_number(own) ? own : 1;
            kept |= is_number(own) ? 0 : DIM_BIT(i);
            if (!is_number(own) && own != UNKNOWN)
                kept_elements = dim_mul(call, kept_elements, own);
        } else if (!is_number(*size)) {
            TRY(resolve_size(call, data, i, allow_zero, !has_inferred, size));
        }
    }
    for (int i = 0; i < data->rank; i++)
        if (!(kept & DIM_BIT(i)))
            elements = dim_mul(call, elements, data->sizes[i]);
    TRY(fit_elements(call, shape_sizes(&wanted), has_inferred, elements, kept_elements,
                     result.sizes));
    for (result.rank = 0; result.rank < wanted.rank; result.rank++)
        if (kept & DIM_BIT(result.rank))
            result.sizes[result.rank] = size_if_known(data, result.rank);
    return output_reshaped(call, data, shape_sizes(&result));
}

ONNX_RULE onnx_flatten(rule_call *call, loose_tensor input, int64_t axis)
{
    int rank = input->rank, split;

    if (rank < 0)
        return output_unknown_sizes(call, 2);
    REQUIRE(axis >= -rank && axis <= rank, "expected an axis in [{}, {}], but got {}", -rank, rank,
            axis);
    split = (int)(axis < 0 ? axis + rank : axis);
    return output_reshaped(call, input,
                           DIMS(product_of(call, sizes_between(input, 0, split)),
                                product_of(call, sizes_between(input, split, rank))));
}

ONNX_RULE onnx_squeeze(rule_call *call, tensor data, int_list axes)
{
    dim_set removed = 0;
    shape sizes;

    if (!are_all_numbers(axes))
        return output_unknown_sizes(call, axes.count < 0 ? -1 : data->rank - axes.count);
    for (int i = 0, axis; i < axes.count; i++) {
        TRY(wrap_axis(call, axes.items[i], data->rank, &axis));
        TRY(require_size(call, data, axis, 1));
        removed |= DIM_BIT(axis);
    }
    sizes.rank = 0;
    for (int i = 0; i < data->rank; i++) {
        verdict is_one = axes.count ? VERDICT_NO : judge_equal(call->symbols, data->sizes[i], 1);

        /* For an empty list, ONNX Runtime removes every 1, and ONNX's reference none. */
        if (is_one == VERDICT_OPEN || (axes.given && is_one == VERDICT_YES))
            return TINFER_OK;
        if (!(removed & DIM_BIT(i)) && is_one == VERDICT_NO)
            shape_push(&sizes, data->sizes[i]);
    }
    return output_reshaped(call, data, shape_sizes(&sizes));
}

ONNX_RULE onnx_unsqueeze(rule_call *call, tensor data, int_list axes)
{
    int rank = data->rank + axes.count;
    dim_set added;
    shape sizes;

    if (!are_all_numbers(axes) || rank > MAX_RANK)
        return output_unknown_sizes(call, axes.count < 0 ? -1 : rank);
    TRY(wrap_dims(call, axes, rank, &added));
    sizes.rank = 0;
    for (int i = 0, own = 0; i < rank; i++)
        shape_push(&sizes, added & DIM_BIT(i) ? 1 : data->sizes[own++]);
    return output_reshaped(call, data, shape_sizes(&sizes));
}

ONNX_RULE onnx_transpose(rule_call *call, loose_tensor data, int_list perm)
{
    int64_t own_steps[MAX_RANK], steps[MAX_RANK];
    dim_order order;
    shape sizes;

    if (data->rank < 0)
        return output_unknown_sizes(call, perm.given ? perm.count : -1);
    TRY(require_length(call, perm, "perm", data->rank));
    TRY(wrap_axes(call, perm, data->rank, data->rank, order));
    if (has_elements(data))
        element_steps(data, own_steps);
    sizes.rank = 0;
    for (int i = 0; i < data->rank; i++) {
        int source = order[perm.given ? i : data->rank - 1 - i];

        shape_push(&sizes, data->sizes[source]);
        steps[i] = has_elements(data) ? own_steps[source] : 0;
    }
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (has_elements(data))
        copy_strided_contents(call, data, 0, steps);
    return TINFER_OK;
}

ONNX_RULE onnx_expand(rule_call *call, tensor input, int_list sizes)
{
    tinfer_value *elements;
    shape joint;

    if (sizes.count < 0)
        return TINFER_OK;
    for (int i = 0; i < sizes.count; i++)
        TRY(require_at_least(call, sizes.items[i], 0, "each size of shape"));
    shape_set(&joint, sizes);
    TRY(broadcast_into(call, &joint, sizes_of(input), input));
    TRY(output_sizes(call, shape_sizes(&joint)));
    for (int i = 0, count = has_elements(input) ? begin_contents(call, &elements) : 0; i < count;
         i++)
        elements[i] = broadcast_element(input, &last_output(call)->tensor, i);
    return TINFER_OK;
}

ONNX_RULE onnx_tile(rule_call *call, tensor input, int_list repeats)
{
    tinfer_value *elements;
    shape sizes;

    TRY(require_length(call, repeats, "repeats", input->rank));
    sizes.rank = 0;
    for (int i = 0; i < input->rank; i++)
        shape_push(&sizes, dim_mul(call, input->sizes[i], item_or(repeats, i, 1)));
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (has_elements(input) && input->rank == 1)
        for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
            elements[i] = element_at(input, i % input->sizes[0]);
    return TINFER_OK;
}

ONNX_RULE onnx_tile_one_axis(rule_call *call, tensor input, tinfer_dim tiles, tinfer_dim axis)
{
    int dim;

    if (!is_number(axis))
        return output_unknown_sizes(call, input->rank);
    TRY(wrap_axis(call, axis, input->rank, &dim));
    return output_resized(call, input, dim, dim_mul(call, input->sizes[dim], tiles));
}

ONNX_RULE onnx_move_blocks(rule_call *call, tensor input, int64_t block, bool to_depth)
{
    shape sizes;

    TRY(require_rank(call, input, 4));
    REQUIRE(block > 0, "expected a positive blocksize, but got {}", block);
    shape_set(&sizes, sizes_of(input));
    for (int i = 1; i < 4; i++) {
        tinfer_dim size = input->sizes[i], factor = i == 1 ? dim_mul(call, block, block) : block;
        bool grows = (i == 1) == to_depth;

        REQUIRE(grows || must_equal(call, dim_mod(call, size, factor), 0),
                "expected size {} of {a} at dim {} to be a multiple of {}", size, ARG(input), i,
                factor);
        sizes.sizes[i] = grows ? dim_mul(call, size, factor) : dim_div(call, size, factor);
    }
    return output_sizes(call, shape_sizes(&sizes));
}
