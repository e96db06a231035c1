/* Lists of views that divide a tensor along one dim. */
#include "rules/aten/view/contents.h"
#include "rules/aten/view/geometry.h"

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

ALWAYS_INLINE tinfer_status require_piece_count(rule_call *call, tinfer_dim count)
{
    if (UNLIKELY(!is_number(count)))
        return decline(call, "the number of outputs depends on a symbolic size");
    return require_output_count(call, count);
}

/* All but the last piece have `length`. */
ALWAYS_INLINE tinfer_status output_pieces(rule_call *call, tensor self, int axis, tinfer_dim count,
                                          tinfer_dim length)
{
    tinfer_dim last_start, last_length;

    TRY(require_piece_count(call, count));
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

SYMBOLIC_RULE split_by_length(rule_call *call, tensor self, tinfer_dim length, int64_t dim)
{
    tinfer_dim size, count;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    size = self->sizes[axis];
    REQUIRE(must_be_at_most(call, size != 0, length),
            "cannot split size {} of {a} into pieces of {}", size, ARG(self), length);
    if (size == 0)
        return output_piece(call, self, axis, 0, 0);
    /* Symbols cancel in an exact quotient, but not in a rounded one. */
    count = dim_div(call, size, length);
    return output_pieces(call, self, axis, dim_add(call, count, dim_mod(call, size, length) != 0),
                         length);
}

/* Alone among the out= forms that fill a list, this one broadcasts and never resizes. */
RULE split_copy_out(rule_call *call, tensor self, int64_t length, int64_t dim,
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
    }
    for (int i = 0; i < destinations.count; i++)
        TRY(output_same(call, tensor_at(destinations, i)));
    return TINFER_OK;
}

/* There are fewer chunks where the last would be empty, which a symbolic size is assumed to rule
 * out. */
SYMBOLIC_RULE split_in_chunks(rule_call *call, tensor self, int64_t chunks, int64_t dim)
{
    tinfer_dim size, length;
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    REQUIRE(chunks > 0, "expected a positive number of chunks, but got {}", chunks);
    size = self->sizes[axis];
    length = dim_ceil_div(call, size, chunks);
    if (size == 0 ||
        must_be_at_most(call, dim_mul(call, chunks - 1, length), dim_sub(call, size, 1)))
        return output_pieces(call, self, axis, chunks, length);
    return split_by_length(call, self, length, axis);
}

SYMBOLIC_RULE split_by_lengths(rule_call *call, tensor self, int_list lengths, int64_t dim)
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
SYMBOLIC_RULE unsafe_split(rule_call *call, tensor self, tinfer_dim length, int64_t dim)
{
    TRY(resolve_lazy(call, &self));
    return split_by_length(call, self, length, dim);
}

SYMBOLIC_RULE unsafe_chunk(rule_call *call, tensor self, int64_t chunks, int64_t dim)
{
    TRY(resolve_lazy(call, &self));
    return split_in_chunks(call, self, chunks, dim);
}

SYMBOLIC_RULE unsafe_split_with_sizes(rule_call *call, tensor self, int_list lengths, int64_t dim)
{
    TRY(resolve_lazy(call, &self));
    return split_by_lengths(call, self, lengths, dim);
}

SYMBOLIC_RULE unbind(rule_call *call, tensor self, int64_t dim)
{
    int axis;

    TRY(wrap_real_dim(call, self, dim, &axis));
    TRY(require_piece_count(call, self->sizes[axis]));
    if (self->sizes[axis] == 0)
        return TINFER_OK;
    TRY(selected(call, self, axis, 0));
    return repeat_piece(call, self->sizes[axis] - 1, self->strides[axis]);
}

RULE tensor_split_sections(rule_call *call, tensor self, int64_t sections, int64_t dim)
{
    int axis;

    TRY(wrap_dim_of_nonscalar(call, self, dim, &axis));
    REQUIRE(sections > 0, "expected a positive number of sections, but got {}", sections);
    TRY(require_output_count(call, sections));
    for (int64_t i = 0, start = 0, length; i < sections; i++, start += length) {
        length = self->sizes[axis] / sections + (i < self->sizes[axis] % sections);
        TRY(output_piece(call, self, axis, start, length));
    }
    return TINFER_OK;
}

SYMBOLIC_RULE tensor_split_indices(rule_call *call, tensor self, int_list indices, int64_t dim)
{
    TRY(require_rank_at_least(call, self, 1));
    TRY(require_output_count(call, indices.count + 1));
    for (int i = 0; i <= indices.count; i++)
        TRY(sliced(call, self, dim, i ? SOME_INT(indices.items[i - 1]) : NO_INT,
                   i < indices.count ? SOME_INT(indices.items[i]) : NO_INT, 1));
    return TINFER_OK;
}

RULE tensor_split_by_tensor(rule_call *call, tensor self, tensor places, int64_t dim)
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
        return decline(call, "the number of outputs depends on the contents of {a}", ARG(places));
    TRY(require_output_count(call, dim_add(call, places->sizes[0], 1)));
    for (int64_t i = 0; i <= places->sizes[0]; i++) {
        TRY(output_piece(call, self, axis, 0, TINFER_DIM_UNKNOWN));
        if (i > 0)
            forget_offset(call);
    }
    return TINFER_OK;
}

/* hsplit, vsplit and dsplit. A vector is split along its only dim. */
RULE numpy_split_in_sections(rule_call *call, tensor self, int64_t sections, int64_t dim,
                             int64_t least_rank)
{
    int axis;

    TRY(require_rank_at_least(call, self, (int)least_rank));
    TRY(wrap_real_dim(call, self, self->rank == 1 ? 0 : dim, &axis));
    REQUIRE(sections <= 0 || self->sizes[axis] % sections == 0,
            "size {} of {a} at dim {} does not divide into {} equal sections", self->sizes[axis],
            ARG(self), axis, sections);
    return tensor_split_sections(call, self, sections, axis);
}

SYMBOLIC_RULE numpy_split_at_indices(rule_call *call, tensor self, int_list indices, int64_t dim,
                                     int64_t least_rank)
{
    TRY(require_rank_at_least(call, self, (int)least_rank));
    return tensor_split_indices(call, self, indices, self->rank == 1 ? 0 : dim);
}

SYMBOLIC_RULE unflatten_dense_tensors(rule_call *call, tensor flat, tensor_list tensors)
{
    tinfer_dim start = 0;

    TRY(require_output_count(call, tensors.count));
    for (int i = 0; i < tensors.count; i++) {
        tensor model = tensor_at(tensors, i);
        tinfer_dim length = element_count(call, model);

        if (length == 0) {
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
