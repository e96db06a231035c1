/* Searches that generate text by running a decoder, and other operators on tokens. */
#include "rules/onnx/runtime/runtime_rule.h"
#include "types/symbols/bounds.h"

enum { MODEL_GPT = 0, MODEL_WHISPER = 2 };

/* Without the attribute, the kernel takes it from the decoder, and checks the mask against it. */
static tinfer_dim vocabulary_size(tinfer_dim stated, optional_tensor mask)
{
    return stated > 0 ? stated : size_if_known(mask, 0);
}

/* For T5, the kernel counts from the input's length or from 1, as the encoder's form has it. */
static tinfer_dim prompt_length(loose_tensor input, optional_tensor decoder_tokens,
                                int64_t model_type)
{
    if (model_type == MODEL_WHISPER)
        return decoder_tokens ? size_if_known(decoder_tokens, 1) : 1;
    return model_type == MODEL_GPT ? size_if_known(input, 1) : UNKNOWN;
}

/* Sequences are padded to `longest`. Then come their scores and those of each step; for Whisper,
 * also the cross attention of each step taken, and the odds that there is no speech. */
ONNX_RULE ort_beam_search(rule_call *call, loose_tensor input, tinfer_dim longest, tinfer_dim beams,
                          tinfer_dim returned, tinfer_dim vocabulary, optional_tensor mask,
                          optional_tensor decoder_tokens, optional_tensor chosen_heads,
                          int64_t model_type)
{
    tinfer_dim batch = size_if_known(input, 0);
    tinfer_dim prompt = prompt_length(input, decoder_tokens, model_type);

    TRY(output_sizes(call, DIMS(batch, returned, longest)));
    TRY(output_sizes(call, DIMS(batch, returned)));
    TRY(output_sizes(call, DIMS(dim_sub(call, longest, prompt), batch, beams,
                                vocabulary_size(vocabulary, mask))));
    if (call->op->return_count == 3)
        return TINFER_OK;
    TRY(output_sizes(call,
                     DIMS(batch, returned, size_if_known(chosen_heads, 0), UNKNOWN, UNKNOWN)));
    return output_sizes(call, DIMS(batch));
}

/* A second return holds the logits of the last step. */
ONNX_RULE ort_greedy_search(rule_call *call, loose_tensor input, tinfer_dim longest,
                            tinfer_dim vocabulary, optional_tensor mask)
{
    tinfer_dim batch = size_if_known(input, 0);

    TRY(output_sizes(call, DIMS(batch, longest)));
    return call->op->return_count > 1
               ? output_sizes(call, DIMS(batch, vocabulary_size(vocabulary, mask)))
               : TINFER_OK;
}

/* The predicted tokens are appended up to the first that differs from the source. */
ONNX_RULE ort_detect_bifurcation(rule_call *call, loose_tensor tokens, loose_tensor match,
                                 optional_tensor predicted)
{
    if (predicted)
        TRY(output_sizes(call, DIMS(dim_add(call, size_if_known(tokens, 0),
                                            fresh_size(call, 1, size_if_known(predicted, 0))))));
    else
        TRY(output_sizes_of(call, tokens));
    return output_sizes_of(call, match);
}

/* The path through a matrix of costs. */
ONNX_RULE ort_warp_time(rule_call *call, loose_tensor costs)
{
    tinfer_dim most = dim_add(call, size_if_known(costs, -2), size_if_known(costs, -1));

    return output_sizes(call, DIMS(2, fresh_size(call, 0, most)));
}

/* An input with no strings gains no dim for the tokens, so where it may be empty the rank is
 * unknown. */
ONNX_RULE ort_tokenize(rule_call *call, tensor input)
{
    shape sizes;

    TRY(require_rank_between(call, input, 1, 2));
    if (is_surely_empty(input))
        return output_resized(call, input, input->rank - 1, 0);
    for (int i = 0; i < input->rank; i++)
        if (input->sizes[i] == UNKNOWN || !proves_at_most(call->symbols, 1, input->sizes[i]))
            return TINFER_OK;
    shape_set(&sizes, sizes_of(input));
    shape_push(&sizes, fresh_size(call, 0, UNKNOWN));
    return output_sizes(call, shape_sizes(&sizes));
}
