/* Lists of views that divide a tensor along one dim. */
#include "rules/aten/view/contents.h"
#include "rules/aten/view/geometry.h"
#include "rules/kit/overlap.h"

static tinfer_status output_piece(rule_call *call, tensor self, int axis, tinfer_dim start,
                                  tinfer_dim length)
{
    draft result;

    TRY(draft_from(call, self, 0, &result));
    result.sizes[axis] = length;
    return finish_view(call, result, self, offset_at(call, self, axis, start));
}

/* More of the last output, each `step` further on. They share its sizes and strides. */
ALWAYS_INLINE tinfer_status repeat_piece(rule_call *call, int64_t count, tinfer_dim step)
{
    const tinfer_output *first = last_output(call);
    tinfer_dim offset = first->tensor.offset;

    if (UNLIKELY(room_left(call) < (size_t)count * sizeof *first))
        return TINFER_BUFFER_TOO_SMALL;
    for (tinfer_output *next = call->next_output; next <= first + count; next++) {
        *next = *first;
        next->tensor.offset = offset = dim_add(call, offset, step);
    }
    call->next_output += count;
    return TINFER_OK;
}

/* All but the last piece have `length`. */
ALWAYS_INLINE tinfer_status output_pieces(rule_call *call, tensor self, int axis, tinfer_dim count,
                                          tinfer_dim length)
{
    tinfer_dim last_start, last_length;

    TRY(settle_output_count(call, &count));
    last_start = dim_mul(call, count - 1, length);
    last_length = dim_sub(call, self->sizes[axis], last_start);
    if (count > 1) {
        bool even = last_length == length;

        TRY(output_piece(call, self, axis, 0, length));
        TRY(repeat_piece(call, count - 2 + even, dim_mul(call, length, self->strides[axis])));
        if (even)
            return TINFER_OK;
    }
    return output_piece(call, self, axis, last_start, last_length);
}

RULE split_by_length(rule_call *call, tensor self, tinfer_dim length, int64_t dim)
{
    tinfer_dim size, count;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    size = self->sizes[axis];
    REQUIRE(must_be_at_most(call, dim_min(call, size, 1), length),
            "cannot split size {} of {a} into pieces of {}", size, ARG(self), length);
    if (dim_equal(call, length, 0))
        return output_piece(call, self, axis, 0, size);
    /* Symbols cancel in an exact quotient, but not in a rounded one. */
    count = dim_mod(call, size, length) == 0 ? dim_div(call, size, length)
                                             : dim_ceil_div(call, size, length);
    return output_pieces(call, self, axis, dim_max(call, count, 1), length);
}

/* Alone among the out= forms that fill a list, this one broadcasts and never resizes. */
COLD_RULE split_copy_out(rule_call *call, tensor self, tinfer_dim length, int64_t dim,
                         tensor_list destinations)
{
    tinfer_output *first = call->next_output;

    TRY(split_by_length(call, self, length, dim));
    REQUIRE(call->next_output - first == destinations.count,
            "expected {} tensors to write to, but got {}", call->next_output - first,
            destinations.count);
    for (int i = destinations.count - 1; i >= 0; i--) {
        tensor piece;

        TRY(take_output(call, &piece));
        TRY(require_expandable(call, piece, sizes_of(tensor_at(destinations, i))));
        TRY(require_no_overlap(call, tensor_at(destinations, i)));
        TRY(require_apart(call, tensor_at(destinations, i), piece));
    }
    for (int i = 0; i < destinations.count; i++)
        TRY(output_same(call, tensor_at(destinations, i)));
    return TINFER_OK;
}

/* There are fewer chunks where the last would be empty, unless all are. */
RULE split_in_chunks(rule_call *call, tensor self, int64_t chunks, int64_t dim)
{
    tinfer_dim size, length;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    REQUIRE(chunks > 0, "expected a positive number of chunks, but got {}", chunks);
    size = self->sizes[axis];
    length = dim_ceil_div(call, size, chunks);
    if (usually_at_most(call, dim_mul(call, chunks - 1, length),
                        dim_max(call, dim_sub(call, size, 1), 0)))
        return output_pieces(call, self, axis, chunks, length);
    return split_by_length(call, self, length, axis);
}

RULE split_by_lengths(rule_call *call, tensor self, int_list lengths, int64_t dim)
{
    tinfer_dim start = 0;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    TRY(require_output_count(call, lengths.count));
    for (int i = 0; i < lengths.count; i++) {
        REQUIRE(must_be_at_most(call, 0, lengths.items[i]),
                "expected lengths of 0 or more, but got {}", lengths.items[i]);
        TRY(output_piece(call, self, axis, start, lengths.items[i]));
        start = dim_add(call, start, lengths.items[i]);
    }
    REQUIRE(must_equal(call, start, self->sizes[axis]),
            "expected the lengths to sum to size {} of {a} at dim {}, but got {}",
            self->sizes[axis], ARG(self), axis, start);
    return TINFER_OK;
}

/* The schemas of these three hide from the dispatcher that they give views. */
RULE unsafe_split(rule_call *call, tensor self, tinfer_dim length, int64_t dim)
{
    TRY(resolve_lazy(call, &self));
    return split_by_length(call, self, length, dim);
}

RULE unsafe_chunk(rule_call *call, tensor self, int64_t chunks, int64_t dim)
{
    TRY(resolve_lazy(call, &self));
    return split_in_chunks(call, self, chunks, dim);
}

RULE unsafe_split_with_sizes(rule_call *call, tensor self, int_list lengths, int64_t dim)
{
    TRY(resolve_lazy(call, &self));
    return split_by_lengths(call, self, lengths, dim);
}

RULE unbind(rule_call *call, tensor self, int64_t dim)
{
    tinfer_dim count;
    int axis;

    TRY(wrap_real_dim(call, self, dim, &axis));
    count = self->sizes[axis];
    TRY(settle_output_count(call, &count));
    if (count == 0)
        return TINFER_OK;
    TRY(selected(call, self, axis, 0));
    return repeat_piece(call, count - 1, self->strides[axis]);
}

/* The first pieces have one element more, where the size does not divide. */
COLD_RULE tensor_split_sections(rule_call *call, tensor self, tinfer_dim sections, int64_t dim)
{
    tinfer_dim start = 0;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    REQUIRE(must_be_filled(call, sections), "expected a positive number of sections, but got {}",
            sections);
    TRY(settle_output_count(call, &sections));
    for (int64_t i = 0; i < sections; i++) {
        tinfer_dim size = self->sizes[axis], least = dim_div(call, size, sections);
        tinfer_dim end = dim_add(call, dim_mul(call, i + 1, least),
                                 dim_min(call, i + 1, dim_mod(call, size, sections)));

        TRY(output_piece(call, self, axis, start,
                         dim_div(call, dim_add(call, size, sections - 1 - i), sections)));
        start = end;
    }
    return TINFER_OK;
}

RULE tensor_split_indices(rule_call *call, tensor self, int_list indices, int64_t dim)
{
    TRY(require_rank_at_least(call, self, 1));
    TRY(require_output_count(call, indices.count + 1));
    for (int i = 0; i <= indices.count; i++)
        TRY(sliced(call, self, dim, i ? SOME_INT(indices.items[i - 1]) : NO_INT,
                   i < indices.count ? SOME_INT(indices.items[i]) : NO_INT, 1));
    return TINFER_OK;
}

/* Each piece goes from one unknown place to the next. */
static tinfer_status split_by_contents(rule_call *call, tensor self, int axis, tinfer_dim count)
{
    tinfer_dim size = self->sizes[axis], start = 0;

    TRY(settle_output_count(call, &count));
    for (int64_t i = 1; i <= count; i++) {
        tinfer_dim end = i < count ? dim_from_contents(call, 0, size) : size;

        if (start == TINFER_DIM_UNKNOWN || end == TINFER_DIM_UNKNOWN)
            TRY(output_piece(call, self, axis, 0, TINFER_DIM_UNKNOWN));
        else
            TRY(output_piece(call, self, axis, start, slice_length(call, start, end, 1)));
        if (start == TINFER_DIM_UNKNOWN)
            forget_offset(call);
        start = end;
    }
    return TINFER_OK;
}

COLD_RULE tensor_split_by_tensor(rule_call *call, tensor self, tensor places, int64_t dim)
{
    int_list known;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    TRY(require_rank_between(call, places, 0, 1));
    TRY(known_integers(call, places, &known));
    if (known.given)
        return places->rank ? tensor_split_indices(call, self, known, axis)
                            : tensor_split_sections(call, self, known.items[0], axis);
    if (!places->rank)
        return decline(call,
                       "the contents of {a} are not known, and they decide the number of outputs",
                       ARG(places));
    return split_by_contents(call, self, axis, dim_add(call, places->sizes[0], 1));
}

/* hsplit, vsplit and dsplit. A vector is split along its only dim. */
COLD_RULE numpy_split_in_sections(rule_call *call, tensor self, int64_t sections, int64_t dim,
                                  int64_t least_rank)
{
    int axis;

    TRY(require_rank_at_least(call, self, (int)least_rank));
    TRY(wrap_real_dim(call, self, self->rank == 1 ? 0 : dim, &axis));
    REQUIRE(sections <= 0 || must_be_multiple(call, self->sizes[axis], sections),
            "size {} of {a} at dim {} does not divide into {} equal sections", self->sizes[axis],
            ARG(self), axis, sections);
    return tensor_split_sections(call, self, sections, axis);
}

RULE numpy_split_at_indices(rule_call *call, tensor self, int_list indices, int64_t dim,
                            int64_t least_rank)
{
    TRY(require_rank_at_least(call, self, (int)least_rank));
    return tensor_split_indices(call, self, indices, self->rank == 1 ? 0 : dim);
}

RULE unflatten_dense_tensors(rule_call *call, tensor flat, tensor_list tensors)
{
    tinfer_dim start = 0;

    TRY(require_output_count(call, tensors.count));
    for (int i = 0; i < tensors.count; i++) {
        tensor model = tensor_at(tensors, i);
        tinfer_dim length = element_count(call, model);

        if (is_empty(call, model)) {
            TRY(output_contiguous(call, sizes_of(model)));
            set_output_dtype(call, last_output(call), flat->dtype);
            continue;
        }
        LET(piece, narrowed(call, flat, 0, start, length));
        TRY(viewed(call, piece, sizes_of(model)));
        start = dim_add(call, start, length);
    }
    return TINFER_OK;
}
