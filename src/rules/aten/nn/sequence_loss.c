/* Connectionist temporal classification. Lengths come as lists, or as tensors whose contents are
 * not known. */
#include "rules/aten/nn/loss.h"
#include "rules/aten/view/contents.h"
#include "rules/aten/view/view.h"

static tinfer_status check_lengths(rule_call *call, any_value lengths, tinfer_dim batch,
                                   tinfer_dim longest, const char *name)
{
    int_list list;

    if (lengths->tag == TINFER_TENSOR)
        return require_element_count(call, lengths->as.tensor, batch);
    list = as_int_list(lengths);
    TRY(require_list_length(call, list, batch, name));
    for (int i = 0; i < list.count; i++)
        REQUIRE(list.items[i] >= 0 && must_be_at_most(call, list.items[i], longest),
                "expected {s} to be in [0, {}], but got {}", WORDS(name), longest, list.items[i]);
    return TINFER_OK;
}

/* Scores of [T,N,C]; targets of [N,S], or all joined in one vector. */
static tinfer_status check_sequences(rule_call *call, tensor scores, tensor targets,
                                     any_value input_lengths, any_value target_lengths,
                                     int64_t blank)
{
    tinfer_dim total = 0;

    TRY(require_rank(call, scores, 3));
    TRY(require_filled_from(call, scores, 0));
    TRY(require_rank_between(call, targets, 1, 2));
    REQUIRE(blank >= 0 && must_be_less(call, blank, scores->sizes[2]),
            "expected blank to be one of the {} classes, but got {}", scores->sizes[2], blank);
    TRY(check_lengths(call, input_lengths, scores->sizes[1], scores->sizes[0], "input_lengths"));
    TRY(check_lengths(call, target_lengths, scores->sizes[1], size_at(targets, -1),
                      "target_lengths"));
    if (targets->rank == 2)
        return require_same_size(call, scores, 1, targets, 0);
    if (target_lengths->tag == TINFER_TENSOR)
        return TINFER_OK;
    for (int i = 0; i < as_int_list(target_lengths).count; i++)
        total = dim_add(call, total, as_int_list(target_lengths).items[i]);
    return require_size(call, targets, 0, total);
}

/* The loss of each sequence, and the table of forward probabilities. */
COLD_RULE ctc_loss_kernel(rule_call *call, tensor scores, tensor targets, any_value input_lengths,
                          any_value target_lengths, int64_t blank)
{
    tinfer_dim longest = 0;

    TRY(check_sequences(call, scores, targets, input_lengths, target_lengths, blank));
    TRY(output_contiguous(call, DIMS(scores->sizes[1])));
    if (target_lengths->tag == TINFER_TENSOR)
        longest = dim_from_contents(call, 0, size_at(targets, -1));
    else
        for (int i = 0; i < as_int_list(target_lengths).count; i++)
            longest = dim_max(call, longest, as_int_list(target_lengths).items[i]);
    return output_partly_known(call, DIMS(scores->sizes[1], scores->sizes[0],
                                          longest == TINFER_DIM_UNKNOWN
                                              ? longest
                                              : dim_add(call, dim_mul(call, longest, 2), 1)));
}

COLD_RULE ctc_loss(rule_call *call, tensor scores, tensor targets, any_value input_lengths,
                   any_value target_lengths, int64_t blank, int64_t reduction)
{
    bool batched = scores->rank == 3;

    if (!batched) {
        TRY(unsqueezed(call, scores, 1));
        TRY(take_output(call, &scores));
    }
    TRY(check_sequences(call, scores, targets, input_lengths, target_lengths, blank));
    TRY(output_contiguous(call, sizes_between(scores, 1, 1 + batched)));
    return reduce_loss(call, reduction);
}

COLD_RULE ctc_loss_backward(rule_call *call, tensor grad, tensor scores, tensor targets,
                            any_value input_lengths, any_value target_lengths, tensor losses,
                            tensor table, int64_t blank)
{
    TRY(require_dim(call, scores, 2));
    TRY(check_sequences(call, scores, targets, input_lengths, target_lengths, blank));
    TRY(require_rank(call, grad, 1));
    TRY(require_rank(call, losses, 1));
    TRY(require_rank(call, table, 3));
    return output_contiguous(call, sizes_of(scores));
}
