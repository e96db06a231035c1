/* Sequences of several lengths, padded into a batch or packed end to end. */
#include "rules/aten/view/contents.h"
#include "rules/aten/view/view.h"

/* `leading`, and then the sizes of `self` from `first` on. */
static tinfer_status output_with_features(rule_call *call, int_list leading, tensor self, int first,
                                          int outermost)
{
    shape sizes;

    shape_set(&sizes, leading);
    shape_append(&sizes, sizes_between(self, first, self->rank));
    return output_partly_known_along(call, shape_sizes(&sizes), outermost);
}

COLD_RULE pad_sequence(rule_call *call, tensor_list sequences, bool batch_first, string_value side)
{
    tinfer_dim longest = 0;
    shape slot;

    REQUIRE(sequences.count > 0, "expected at least one sequence");
    REQUIRE(string_is(side, "left") || string_is(side, "right"),
            "expected padding_side to be \"left\" or \"right\"");
    TRY(require_rank_at_least(call, tensor_at(sequences, 0), 1));
    shape_set(&slot, sizes_of(tensor_at(sequences, 0)));
    for (int i = 0; i < sequences.count; i++) {
        tensor sequence = tensor_at(sequences, i);

        TRY(require_dim(call, sequence, 0));
        slot.sizes[0] = sequence->sizes[0];
        TRY(require_expandable(call, sequence, shape_sizes(&slot)));
        longest = dim_max(call, longest, sequence->sizes[0]);
    }
    return output_with_features(
        call, batch_first ? DIMS(sequences.count, longest) : DIMS(longest, sequences.count),
        tensor_at(sequences, 0), 1, 0);
}

COLD_RULE pack_padded_sequence(rule_call *call, tensor padded, tensor lengths, bool batch_first)
{
    tinfer_dim batch, time;

    REQUIRE(must_have_elements(call, padded), "cannot pack the empty {a}", ARG(padded));
    TRY(require_dim(call, padded, 1));
    batch = padded->sizes[!batch_first];
    time = padded->sizes[batch_first];
    TRY(require_sizes(call, lengths, DIMS(batch)));
    TRY(output_with_features(call, DIMS(dim_from_contents(call, batch, dim_mul(call, batch, time))),
                             padded, 2, 0));
    /* The kernel does not compare the longest length with the time steps. */
    return output_partly_known(call, DIMS(dim_from_contents(call, 1, INT64_MAX)));
}

COLD_RULE pack_padded_sequence_backward(rule_call *call, tensor gradient, int_list sizes,
                                        tensor batch_sizes, bool batch_first)
{
    REQUIRE(sizes.count >= 2, "expected at least 2 input sizes, but got {}", sizes.count);
    TRY(require_rank(call, batch_sizes, 1));
    REQUIRE_AS(INDEX_ERROR, must_be_at_most(call, batch_sizes->sizes[0], sizes.items[batch_first]),
               "expected at most {} batch sizes, but got {}", sizes.items[batch_first],
               batch_sizes->sizes[0]);
    LET(padded, output_contiguous(call, sizes));
    LET(time_first, transposed(call, padded, 0, batch_first));
    LET(zeros, output_contiguous(call, sizes_of(time_first)));
    if (!is_empty(call, batch_sizes)) {
        LET(rows, sliced(call, gradient, 0, NO_INT, SOME_INT(1), 1));
        LET(step, selected(call, zeros, 0, 0));
        LET(part, sliced(call, step, 0, NO_INT, SOME_INT(rows->sizes[0]), 1));
        TRY(require_expandable(call, rows, sizes_of(part)));
    }
    return transposed(call, zeros, 0, batch_first);
}

COLD_RULE pad_packed_sequence(rule_call *call, tensor packed, tensor batch_sizes, bool batch_first,
                              int64_t total_length)
{
    tinfer_dim batch, length;

    TRY(require_rank_at_least(call, packed, 1));
    TRY(require_rank(call, batch_sizes, 1));
    REQUIRE(must_have_elements(call, batch_sizes), "expected {a} not to be empty",
            ARG(batch_sizes));
    length = total_length > 0 ? total_length : batch_sizes->sizes[0];
    REQUIRE(must_be_at_most(call, batch_sizes->sizes[0], length),
            "expected total_length to be at least {}, the longest length, but got {}",
            batch_sizes->sizes[0], length);
    batch = dim_from_contents(call, 0, INT64_MAX);
    TRY(output_with_features(call, batch_first ? DIMS(batch, length) : DIMS(length, batch), packed,
                             1, batch_first));
    return output_partly_known(call, DIMS(batch));
}

static tinfer_status require_one_jagged_dim(rule_call *call, tensor_list offsets)
{
    REQUIRE(offsets.count == 1, "expected one tensor of offsets, but got {}", offsets.count);
    return require_rank(call, tensor_at(offsets, 0), 1);
}

COLD_RULE jagged_to_padded_dense_forward(rule_call *call, tensor values, tensor_list offsets,
                                         int_list max_lengths)
{
    TRY(require_one_jagged_dim(call, offsets));
    TRY(require_filled_from(call, tensor_at(offsets, 0), 0));
    TRY(require_rank_at_least(call, values, 1));
    REQUIRE(max_lengths.count == 1 && must_be_at_most(call, 0, max_lengths.items[0]),
            "expected one maximum length of 0 or more");
    return output_with_features(
        call, DIMS(dim_sub(call, tensor_at(offsets, 0)->sizes[0], 1), max_lengths.items[0]), values,
        1, 0);
}

COLD_RULE padded_dense_to_jagged_forward(rule_call *call, tensor padded, tensor_list offsets,
                                         optional_int total)
{
    TRY(require_one_jagged_dim(call, offsets));
    TRY_AS(INDEX_ERROR, require_filled_from(call, tensor_at(offsets, 0), 0));
    TRY(require_rank_at_least(call, padded, 2));
    TRY(require_at_least(call, total.value, 0, "total_L"));
    REQUIRE_AS(
        INDEX_ERROR,
        must_be_at_most(call, dim_sub(call, tensor_at(offsets, 0)->sizes[0], 1), padded->sizes[0]),
        "expected no more sequences than the {} rows of {a}", padded->sizes[0], ARG(padded));
    return output_with_features(
        call, DIMS(total.given ? total.value : dim_from_contents(call, 0, INT64_MAX)), padded, 2,
        0);
}
