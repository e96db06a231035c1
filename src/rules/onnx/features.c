/* Classical machine learning, and operators on text. */
#include "rules/onnx/onnx_rule.h"

/* A vector is one sample. */
static tinfer_dim sample_count(loose_tensor input)
{
    return input->rank == 1 ? 1 : size_if_known(input, 0);
}

static tinfer_status output_with_last_dim(rule_call *call, tensor input, int kept, tinfer_dim size)
{
    shape sizes;

    shape_set(&sizes, sizes_between(input, 0, kept));
    shape_push(&sizes, size);
    return output_sizes(call, shape_sizes(&sizes));
}

/* Of the two attributes that list labels, one is given. */
static tinfer_status read_labels(rule_call *call, any_value integers, any_value strings,
                                 tinfer_dim *count, tinfer_dtype *dtype)
{
    *count = integers->length + strings->length;
    *dtype = strings->length ? TINFER_STR : TINFER_I64;
    REQUIRE(!integers->length != !strings->length, "expected labels as either ints or strings");
    return TINFER_OK;
}

/* A vector is one sample. */
ONNX_RULE onnx_extract_features(rule_call *call, tensor input, loose_tensor indices)
{
    tinfer_dim count = indices->rank < 0 ? UNKNOWN : element_count(call, indices);

    TRY(require_rank_at_least(call, input, 1));
    return input->rank == 1 ? output_sizes(call, DIMS(1, count))
                            : output_resized(call, input, input->rank - 1, count);
}

ONNX_RULE onnx_cast_map(rule_call *call, string_value to, string_value form, int64_t length)
{
    call->dtypes[0] = string_is(to, "TO_STRING")  ? TINFER_STR
                      : string_is(to, "TO_INT64") ? TINFER_I64
                                                  : TINFER_F32;
    return output_sizes(call,
                        DIMS(1, string_is(form, "DENSE") ? fresh_size(call, 0, UNKNOWN) : length));
}

ONNX_RULE onnx_map_categories(rule_call *call, loose_tensor input)
{
    if (input->dtype)
        call->dtypes[0] = input->dtype == TINFER_STR ? TINFER_I64 : TINFER_STR;
    return output_sizes_of(call, input);
}

ONNX_RULE onnx_encode_labels(rule_call *call, loose_tensor input, any_value integers,
                             any_value reals, any_value strings, optional_tensor values)
{
    REQUIRE(!is_none(integers) + !is_none(reals) + !is_none(strings) + (values != NULL) == 1,
            "expected one attribute that gives the values");
    call->dtypes[0] = values              ? values->dtype
                      : !is_none(strings) ? TINFER_STR
                      : !is_none(reals)   ? TINFER_F32
                                          : TINFER_I64;
    return output_sizes_of(call, input);
}

ONNX_RULE onnx_vectorize_map(rule_call *call, any_value map, any_value integers, any_value strings)
{
    tinfer_dtype key;
    tinfer_dim count;

    TRY(read_labels(call, integers, strings, &count, &key));
    if (is_map(*map))
        call->dtypes[0] = inner_type(*map).as.tensor->dtype;
    return output_sizes(call, DIMS(1, count));
}

ONNX_RULE onnx_vectorize_features(rule_call *call, tensor_list inputs, int_list widths)
{
    tinfer_dim total = widths.given ? 0 : UNKNOWN;

    for (int i = 0; i < widths.count; i++)
        total = dim_add(call, total, widths.items[i]);
    return output_sizes(call, DIMS(sample_count(tensor_at(inputs, 0)), total));
}

ONNX_RULE onnx_encode_one_hot(rule_call *call, tensor input, any_value integers, any_value strings)
{
    tinfer_dtype label;
    tinfer_dim count;

    TRY(read_labels(call, integers, strings, &count, &label));
    return output_with_last_dim(call, input, input->rank, count);
}

ONNX_RULE onnx_regress(rule_call *call, loose_tensor input, tinfer_dim targets)
{
    return output_sizes(call, DIMS(sample_count(input), targets));
}

/* Support vectors with no probabilities give a score for each pair of three or more classes. */
ONNX_RULE onnx_classify(rule_call *call, loose_tensor input, any_value integers, any_value strings,
                        any_value vectors, any_value probabilities)
{
    tinfer_dim scores;

    TRY(read_labels(call, integers, strings, &scores, &call->dtypes[0]));
    if (vectors->length && !probabilities->length && scores > 2)
        scores = scores * (scores - 1) / 2;
    TRY(output_sizes(call, DIMS(sample_count(input))));
    return onnx_regress(call, input, scores);
}

ONNX_RULE onnx_zip_map(rule_call *call, loose_tensor input, any_value integers, any_value strings)
{
    const tinfer_tensor score = {.dtype = TINFER_F32};
    tinfer_dtype key;
    tinfer_dim count;

    TRY(read_labels(call, integers, strings, &count, &key));
    return output_type(call,
                       SEQUENCE_OF(MAP_OF(key, tinfer_tensor_value(&score)), sample_count(input)));
}

ONNX_RULE onnx_count_ngrams(rule_call *call, tensor input, int_list places)
{
    tinfer_dim last = -1;

    TRY(require_rank_between(call, input, 1, 2));
    for (int i = 0; i < places.count; i++)
        last = dim_max(call, last, places.items[i]);
    return output_with_last_dim(call, input, input->rank - 1, dim_add(call, last, 1));
}

/* When every string is a stop word, one empty string is left. */
ONNX_RULE onnx_normalize_strings(rule_call *call, tensor input, any_value stop_words)
{
    tinfer_dim most = dim_max(call, size_if_known(input, -1), 1);

    TRY(require_rank_between(call, input, 1, 2));
    return output_resized(call, input, input->rank - 1,
                          stop_words->length ? fresh_size(call, 1, most) : most);
}

ONNX_RULE onnx_split_strings(rule_call *call, tensor input)
{
    TRY(output_with_last_dim(call, input, input->rank, fresh_size(call, 0, UNKNOWN)));
    return output_sizes_of(call, input);
}
