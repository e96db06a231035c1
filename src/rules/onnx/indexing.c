/* Operators that pick elements by index, by a mask or by their values. */
#include "rules/onnx/progressions.h"

/* Counted from the start; -1 if it is not a number. */
static tinfer_status read_index(rule_call *call, tensor indices, int64_t place, tinfer_dim size,
                                int64_t *index)
{
    tinfer_dim given = integer_of(call, element_at(indices, place));

    *index = -1;
    if (!is_number(given) || !is_number(size))
        return TINFER_OK;
    REQUIRE(given >= -size && given < size, "the index {} is out of range for size {}", given,
            size);
    *index = given < 0 ? given + size : given;
    return TINFER_OK;
}

static void gather_progression(rule_call *call, tensor data, tensor indices, int dim)
{
    tinfer_dim size = data->sizes[dim];
    tinfer_value *elements;

    if (!runs_along(data, dim))
        return;
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
        elements[i] = progression_element(
            call, data, counted_from_start(call, integer_of(call, element_at(indices, i)), size));
}

/* An index that is a number tells how large a symbolic size must be. */
static tinfer_status require_reach(rule_call *call, tensor indices, tinfer_dim size)
{
    tinfer_dim index = integer_of(call, sole_element(indices));

    REQUIRE(is_number(size) || !is_number(index) || index == INT64_MAX ||
                must_be_at_most(call, index < 0 ? -index : index + 1, size),
            "the index {} is out of range for size {}", index, size);
    return TINFER_OK;
}

ONNX_RULE onnx_gather(rule_call *call, tensor data, tensor indices, int64_t axis)
{
    int64_t steps[MAX_RANK], picks = known_element_count(indices), index;
    tinfer_value *elements;
    shape sizes;
    int dim;

    TRY(wrap_axis(call, axis, data->rank, &dim));
    TRY(require_reach(call, indices, data->sizes[dim]));
    shape_set(&sizes, sizes_between(data, 0, dim));
    shape_append(&sizes, sizes_of(indices));
    shape_append(&sizes, sizes_between(data, dim + 1, data->rank));
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (!data->contents || !has_elements(indices))
        return TINFER_OK;
    if (!has_elements(data)) {
        gather_progression(call, data, indices, dim);
        return TINFER_OK;
    }
    element_steps(data, steps);
    for (int i = 0, count = begin_contents(call, &elements); i < count; i++) {
        int64_t row = i / steps[dim] / picks * data->sizes[dim];

        TRY(read_index(call, indices, i / steps[dim] % picks, data->sizes[dim], &index));
        elements[i] = index < 0 ? UNKNOWN_ELEMENT
                                : element_at(data, (row + index) * steps[dim] + i % steps[dim]);
    }
    return TINFER_OK;
}

ONNX_RULE onnx_gather_elements(rule_call *call, loose_tensor data, tensor indices, int64_t axis)
{
    int dim;

    TRY(wrap_axis(call, axis, indices->rank, &dim));
    if (data->rank >= 0)
        TRY(require_rank(call, indices, data->rank));
    return output_sizes_of(call, indices);
}

ONNX_RULE onnx_gather_nd(rule_call *call, tensor data, tensor indices, optional_int batch_dims)
{
    tinfer_dim depth = size_if_known(indices, -1);
    shape sizes;

    TRY(require_rank_at_least(call, indices, 1));
    REQUIRE(batch_dims.value >= 0 && batch_dims.value < indices->rank,
            "expected batch_dims in [0, {}], but got {}", indices->rank - 1, batch_dims.value);
    if (!is_number(depth))
        return TINFER_OK;
    REQUIRE(depth <= data->rank - batch_dims.value, "an index of {} items is too long for {a}",
            depth, ARG(data));
    shape_set(&sizes, sizes_between(indices, 0, indices->rank - 1));
    shape_append(&sizes, sizes_between(data, (int)(batch_dims.value + depth), data->rank));
    return output_sizes(call, shape_sizes(&sizes));
}

/* Exporters write `sizes[i] = n` in this way. */
ONNX_RULE onnx_scatter_nd(rule_call *call, tensor data, any_value indices, loose_tensor updates,
                          string_value reduction)
{
    int64_t count = known_element_count(updates), index;
    tinfer_value *elements;
    int_list places;
    int size;

    TRY(output_sizes_of(call, data));
    if (!has_elements(data) || data->rank != 1 ||
        !(is_none(reduction) || string_is(reduction, "none")))
        return TINFER_OK;
    places = as_onnx_ints(call, indices);
    if (!are_all_numbers(places) || places.count != count)
        return TINFER_OK;
    size = begin_contents(call, &elements);
    for (int i = 0; i < size; i++)
        elements[i] = element_at(data, i);
    for (int64_t i = 0; size && i < count; i++) {
        TRY(read_index(call, indices->as.tensor, i, size, &index));
        elements[index] = element_at(updates, i);
    }
    return TINFER_OK;
}

/* In a vector, it does what ScatterND does. */
ONNX_RULE onnx_scatter_elements(rule_call *call, tensor data, any_value indices,
                                loose_tensor updates, int64_t axis, string_value reduction)
{
    int dim;

    TRY(wrap_axis(call, axis, data->rank, &dim));
    return onnx_scatter_nd(call, data, indices, updates, reduction);
}

/* Exporters write the repeats of `repeat_interleave` in this way. */
ONNX_RULE onnx_one_hot(rule_call *call, tensor indices, tinfer_dim depth, loose_tensor values,
                       int64_t axis)
{
    tinfer_dim index = integer_of(call, sole_element(indices));
    tinfer_value *elements;
    shape sizes;
    int dim;

    TRY(wrap_axis(call, axis, indices->rank + 1, &dim));
    shape_set(&sizes, sizes_between(indices, 0, dim));
    shape_push(&sizes, depth);
    shape_append(&sizes, sizes_between(indices, dim, indices->rank));
    TRY(output_sizes(call, shape_sizes(&sizes)));
    if (index >= 0 && known_element_count(values) == 2)
        for (int i = 0, count = begin_contents(call, &elements); i < count; i++)
            elements[i] = element_at(values, i == index);
    return TINFER_OK;
}

ONNX_RULE onnx_top_k(rule_call *call, tensor input, tinfer_dim k, int64_t axis)
{
    int dim;

    TRY(wrap_axis(call, axis, input->rank, &dim));
    REQUIRE(must_be_at_most(call, k, input->sizes[dim]), "k is {}, but {a} has size {} at dim {}",
            k, ARG(input), input->sizes[dim], dim);
    if (k == UNKNOWN)
        k = fresh_size(call, 0, input->sizes[dim]);
    TRY(output_resized(call, input, dim, k));
    return output_resized(call, input, dim, k);
}

static tinfer_dim elements_if_known(rule_call *call, loose_tensor self)
{
    return self->rank < 0 ? UNKNOWN : element_count(call, self);
}

/* Among the first `most` elements. */
static tinfer_dim nonzero_count(rule_call *call, loose_tensor self, tinfer_dim most)
{
    tinfer_dim count = has_elements(self) && is_number(most) ? 0 : UNKNOWN;
    progression rising = progression_of(self);

    if (rising.step == 0 && is_number(rising.first))
        return rising.first ? most : 0;
    for (int64_t i = 0; count != UNKNOWN && i < most; i++)
        count = dim_add(call, count, cast_element(call, element_at(self, i), TINFER_B8).as.integer);
    return count == UNKNOWN ? fresh_size(call, 0, most) : count;
}

/* ONNX's reference and ONNX Runtime disagree on how many rows a scalar has. */
ONNX_RULE onnx_nonzero(rule_call *call, loose_tensor input)
{
    tinfer_dim count = nonzero_count(call, input, elements_if_known(call, input));
    tinfer_value *elements;

    TRY(output_sizes(call, DIMS(input->rank > 0 ? input->rank : UNKNOWN, count)));
    if (input->rank != 1 || !has_elements(input) || !begin_contents(call, &elements))
        return TINFER_OK;
    for (int i = 0; i < count; i++)
        elements[i] = UNKNOWN_ELEMENT;
    for (int64_t i = 0, found = 0; i < input->sizes[0] && found < count; i++) {
        tinfer_value is_set = cast_element(call, element_at(input, i), TINFER_B8);

        if (is_set.tag != TINFER_INT)
            break;
        if (is_set.as.integer)
            elements[found++] = tinfer_int(i);
    }
    return TINFER_OK;
}

ONNX_RULE onnx_compress(rule_call *call, tensor input, loose_tensor condition, optional_int axis)
{
    tinfer_dim length = elements_if_known(call, condition), size, count;
    int dim = 0;

    if (axis.given)
        TRY(wrap_axis(call, axis.value, input->rank, &dim));
    size = axis.given ? input->sizes[dim] : element_count(call, input);
    count = nonzero_count(call, condition, dim_min(call, length, size));
    return axis.given ? output_resized(call, input, dim, count) : output_sizes(call, DIMS(count));
}

/* Whether two of the `size` slices, which lie `step` elements apart, are the same; or unknown. */
static tinfer_dim slices_match(rule_call *call, tensor input, int64_t size, int64_t step,
                               int64_t one, int64_t other)
{
    tinfer_value all = tinfer_int(1);

    for (int64_t i = 0; i < known_element_count(input) / size; i++) {
        int64_t start = i / step * step * size + i % step;
        tinfer_value equal = fold_two(call, FOLD_EQUAL, element_at(input, start + one * step),
                                      element_at(input, start + other * step), TINFER_B8);

        all = fold_two(call, FOLD_MIN, all, equal, TINFER_B8);
    }
    return all.as.integer;
}

static tinfer_dim distinct_count(rule_call *call, tensor input, tinfer_dim size, tinfer_dim step)
{
    bool is_small =
        has_elements(input) && known_element_count(input) <= MAX_CONTENTS && size <= MAX_CONTENTS;
    int64_t count = 0;

    for (int64_t i = 0; is_small && i < size; i++) {
        tinfer_dim match = 0;

        for (int64_t j = 0; j < i && !match; j++)
            match = slices_match(call, input, size, step, i, j);
        is_small = is_number(match);
        count += !match;
    }
    return is_small ? count : fresh_size(call, size > 0, size);
}

ONNX_RULE onnx_unique(rule_call *call, tensor input, optional_int axis)
{
    tinfer_dim size = element_count(call, input), step = 1, count;
    int dim = 0;

    if (axis.given) {
        TRY(wrap_axis(call, axis.value, input->rank, &dim));
        size = input->sizes[dim];
        step = product_of(call, sizes_between(input, dim + 1, input->rank));
    }
    count = distinct_count(call, input, size, step);
    TRY(axis.given ? output_resized(call, input, dim, count) : output_sizes(call, DIMS(count)));
    TRY(output_sizes(call, DIMS(count)));
    TRY(output_sizes(call, DIMS(size)));
    return output_sizes(call, DIMS(count));
}

ONNX_RULE onnx_suppress_boxes(rule_call *call, loose_tensor scores)
{
    return output_sizes(call, DIMS(fresh_size(call, 0, elements_if_known(call, scores)), 3));
}
