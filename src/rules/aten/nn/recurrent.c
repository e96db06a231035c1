/* Recurrent cells and layers. `gates` is 1 for a plain RNN, 3 for a GRU and 4 for an LSTM. */
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/contents.h"
#include "rules/aten/view/view.h"
#include "rules/targets/kernels.h"

enum { GRU_GATES = 3, LSTM_GATES = 4 };

/* As ideep::rnn_kind numbers it. */
enum { ONEDNN_LSTM = 2 };

/* The cells are made of operators that broadcast, so some misfits pass by accident. */
static tinfer_status require_exactly(rule_call *call, optional_tensor self, int_list sizes)
{
    bool may_broadcast;

    if (!self || require_sizes(call, self, sizes) == TINFER_OK)
        return TINFER_OK;
    may_broadcast = self->rank != sizes.count;
    for (int i = 0; !may_broadcast && i < sizes.count; i++)
        may_broadcast = !dim_equal(call, self->sizes[i], sizes.items[i]) &&
                        (dim_equal(call, self->sizes[i], 1) || dim_equal(call, sizes.items[i], 1));
    if (may_broadcast)
        return decline(call,
                       "whether the kernel broadcasts {a}, whose sizes do not fit, is not known",
                       ARG(self));
    return TINFER_INVALID;
}

/* Only PyTorch's own cells broadcast a bias, and oneDNN runs none but an LSTM's. */
static tinfer_status require_bias(rule_call *call, optional_tensor bias, int64_t gates,
                                  tinfer_dim rows)
{
    if (bias && gates != LSTM_GATES && (bias->rank < 2 || (bias->rank == 2 && bias->sizes[0] == 1)))
        return require_expandable(call, bias, DIMS(1, rows));
    return require_exactly(call, bias, DIMS(rows));
}

/* `width` is the size of one gate, and `hidden` that of the state, which a projection changes. */
static tinfer_status check_cell(rule_call *call, recurrent_weights weights, int64_t gates,
                                tinfer_dim features, tinfer_dim width, tinfer_dim hidden)
{
    tinfer_dim rows = dim_mul(call, gates, width);

    TRY(require_rank(call, weights.input_weight, 2));
    TRY(require_rank(call, weights.hidden_weight, 2));
    TRY(require_size(call, weights.input_weight, 1, features));
    TRY(require_size(call, weights.hidden_weight, 1, hidden));
    if ((!must_equal(call, weights.input_weight->sizes[0], rows) ||
         !must_equal(call, weights.hidden_weight->sizes[0], rows)) &&
        (dim_equal(call, weights.input_weight->sizes[0], gates) ||
         dim_equal(call, weights.hidden_weight->sizes[0], gates)))
        return decline(call, "whether the kernel broadcasts gates of one row is not known");
    TRY(require_exactly(call, weights.input_weight, DIMS(rows, features)));
    TRY(require_exactly(call, weights.hidden_weight, DIMS(rows, hidden)));
    TRY(require_bias(call, weights.input_bias, gates, rows));
    TRY(require_bias(call, weights.hidden_bias, gates, rows));
    return require_exactly(call, weights.projection, DIMS(hidden, width));
}

/* The hidden state, and for an LSTM the cell state after it. */
static tinfer_status read_states(rule_call *call, any_value given, int64_t gates, tensor states[2])
{
    if (gates != LSTM_GATES) {
        REQUIRE(given->tag == TINFER_TENSOR, "expected hx to be one tensor");
        states[0] = states[1] = given->as.tensor;
        return TINFER_OK;
    }
    REQUIRE(given->tag == TINFER_LIST && given->length == 2,
            "expected hx to have 2 tensors, but got {}", given->length);
    for (int i = 0; i < 2; i++) {
        REQUIRE(given->as.items[i].tag == TINFER_TENSOR, "expected hx to hold tensors");
        states[i] = given->as.items[i].as.tensor;
    }
    return TINFER_OK;
}

COLD_RULE recurrent_cell(rule_call *call, int64_t gates, tensor input, any_value state,
                         tensor input_weight, tensor hidden_weight, optional_tensor input_bias,
                         optional_tensor hidden_bias)
{
    const tensor weights[] = {input_weight, hidden_weight}, biases[] = {input_bias, hidden_bias};
    tensor states[2];

    TRY(read_states(call, state, gates, states));
    TRY(require_dim(call, input, 1));
    TRY(require_dim(call, input_weight, 1));
    TRY(require_dim(call, hidden_weight, 1));
    for (int i = 0; i < 2; i++) {
        TRY(require_rank(call, weights[i], 2));
        TRY(require_dim(call, states[i], 1));
        TRY(require_same_size(call, input, 0, states[i], 0));
    }
    TRY(require_same_size(call, input_weight, 1, input, 1));
    for (int i = 0; i < 2; i++) {
        TRY(require_same_size(call, hidden_weight, 1, states[i], 1));

        if (!is_since(call, RELEASE(2, 12)) &&
            !must_equal(call, weights[i]->sizes[0], dim_mul(call, gates, hidden_weight->sizes[1])))
            return decline(call, "whether the kernel broadcasts the rows of {a} is not known",
                           ARG(weights[i]));
        TRY(require_size(call, weights[i], 0, dim_mul(call, gates, hidden_weight->sizes[1])));
        if (input->rank > 2 || states[i]->rank > 2)
            return decline(call,
                           "what a cell does with more than one step of a batch is not known");
        if (biases[i])
            TRY(require_expandable(call, biases[i], DIMS(input->sizes[0], weights[i]->sizes[0])));
    }
    LET(gate, output_contiguous(call, sizes_of(states[0])));
    if (gates == GRU_GATES)
        return binary(call, states[0], gate);
    TRY(output_same(call, gate));
    return gates == LSTM_GATES ? output_contiguous(call, sizes_of(gate)) : TINFER_OK;
}

static bool mixes_dtypes(tensor input, const tensor states[2], tensor_list parameters)
{
    for (int i = 0; i < parameters.count; i++)
        if (tensor_at(parameters, i)->dtype != input->dtype)
            return true;
    return states[0]->dtype != input->dtype || states[1]->dtype != input->dtype;
}

static tinfer_status check_layers(rule_call *call, int64_t gates, tensor input,
                                  const tensor states[2], tensor_list parameters, bool has_biases,
                                  int64_t layers, int directions)
{
    tinfer_dim hidden = states[0]->sizes[2], width = states[1]->sizes[2];
    tinfer_dim cells = dim_mul(call, layers, directions);
    bool mixed = mixes_dtypes(input, states, parameters);
    /* The count of parameters tells what to expect of two symbols. */
    bool projects = parameters.count == dim_mul(call, cells, 2 + 2 * has_biases)
                        ? !usually_equal(call, hidden, width)
                        : !dim_equal(call, hidden, width);
    int per_cell = 2 + 2 * has_biases + projects;

    TRY(require_at_least(call, layers, 1, "num_layers"));
    TRY(require_size(call, states[0], 0, cells));
    REQUIRE(parameters.count == dim_mul(call, cells, per_cell),
            "expected params to have {} tensors for each of {} cells, but got {}", per_cell, cells,
            parameters.count);
    for (int i = 0; i < parameters.count; i += per_cell) {
        const recurrent_weights weights = {tensor_at(parameters, i), tensor_at(parameters, i + 1),
                                           has_biases ? tensor_at(parameters, i + 2) : NULL,
                                           has_biases ? tensor_at(parameters, i + 3) : NULL,
                                           projects ? tensor_at(parameters, i + per_cell - 1)
                                                    : NULL};

        TRY(check_cell(call, weights, gates,
                       i < per_cell * directions ? size_at(input, -1)
                                                 : dim_mul(call, hidden, directions),
                       width, hidden));
        if (UNLIKELY(mixed))
            TRY(ask_device(call, mixed_recurrence,
                           &(recurrent_call){input, states[0],
                                             gates == LSTM_GATES ? states[1] : NULL, weights,
                                             i < per_cell * directions}));
    }
    for (int i = 0; mixed && i < 2 + (gates == LSTM_GATES); i++)
        TRY(decline_other_dtype(call, i, input->dtype));
    return TINFER_OK;
}

/* The kernel leaves out the steps that the batch sizes do not count. */
static tinfer_status check_packing(rule_call *call, tensor input, tensor batch_sizes)
{
    tinfer_dim steps = 0;
    int_list counts;

    TRY(known_integers(call, batch_sizes, &counts));
    for (int i = 0; i < counts.count; i++)
        steps = dim_add(call, steps, counts.items[i]);
    TRY(require_at_least(call, input->sizes[0], steps, "the number of packed steps"));
    return counts.given ? unchecked(require_size(call, input, 0, steps)) : TINFER_OK;
}

/* An input of another rank may pass the first product, and be broadcast after it. */
static COLD tinfer_status refuse_odd_input(rule_call *call, int64_t gates, tensor input,
                                           tensor_list parameters, int rank)
{
    TRY(require_dim(call, input, 0));
    if (gates != LSTM_GATES && parameters.count) {
        LET(gate_inputs, linear(call, input, tensor_at(parameters, 0), NULL));
    }
    return unchecked(require_rank(call, input, rank));
}

/* The input is [time,batch,features], with `batch_first` a transposed one, or with `batch_sizes`
 * the [steps,features] of packed sequences. */
RULE recurrent_layers(rule_call *call, int64_t gates, tensor input, optional_tensor batch_sizes,
                      any_value state, tensor_list parameters, bool has_biases, int64_t layers,
                      double dropout, bool training, bool bidirectional, bool batch_first)
{
    static const dim_order time_outermost = {2, 0, 1};
    int directions = 1 + bidirectional;
    tensor states[2];
    draft result;

    TRY(read_states(call, state, gates, states));
    for (int i = 0; i < 2; i++)
        TRY(require_dim(call, states[i], gates == LSTM_GATES ? 2 : 0));
    if (batch_sizes) {
        TRY(require_dim(call, batch_sizes, 0));
        TRY(unchecked(require_rank(call, batch_sizes, 1)));
    }
    LET(steps, batch_first ? transposed(call, input, 0, 1) : output_same(call, input));
    if (input->rank != (batch_sizes ? 2 : 3))
        return refuse_odd_input(call, gates, steps, parameters, batch_sizes ? 2 : 3);
    if (gates != LSTM_GATES)
        TRY(unchecked(require_rank_between(call, states[0], 0, 3)));
    TRY(require_rank(call, states[0], 3));
    TRY(require_rank(call, states[1], 3));
    TRY(require_at_least(call, input->sizes[batch_first], 1, "the sequence length"));
    if (batch_sizes)
        TRY(check_packing(call, input, batch_sizes));
    for (int i = 0; i < 2; i++)
        TRY(require_exactly(call, states[i],
                            DIMS(states[0]->sizes[0],
                                 batch_sizes ? states[0]->sizes[1] : input->sizes[!batch_first],
                                 states[i]->sizes[2])));
    TRY(check_layers(call, gates, steps, states, parameters, has_biases, layers, directions));
    REQUIRE(!training || layers == 1 || (dropout >= 0 && dropout <= 1),
            "expected dropout to be in [0, 1], but got {f}", REAL(dropout));
    if (training && layers > 1 && dropout > 0 && dropout < 1 && is_complex(input->dtype) &&
        !is_empty(call, states[0]))
        return no_kernel(call, "no kernel drops out elements of {t}", input->dtype);
    TRY(begin_resized_draft(call, input, DIMS(dim_mul(call, states[0]->sizes[2], directions)),
                            &result));
    TRY(batch_first && !batch_sizes ? output_in_order(call, INTS(result.sizes, 3), time_outermost)
                                    : finish_contiguous(call, result));
    TRY(output_contiguous(call, sizes_of(states[0])));
    return gates == LSTM_GATES ? output_contiguous(call, sizes_of(states[1])) : TINFER_OK;
}

static tinfer_status check_lstm_layer(rule_call *call, tensor input, recurrent_weights weights,
                                      tensor hidden, tensor memory, tinfer_dim width, int64_t mode)
{
    TRY(require_dim(call, input, 2));
    REQUIRE(mode == ONEDNN_LSTM, "expected mode 2, an LSTM's, but got {}", mode);
    TRY(require_rank(call, input, 3));
    TRY(require_onednn_dtype(call, input));
    TRY(require_filled_from(call, input, 0));
    TRY(unchecked(require_at_least(call, width, 1, "hidden_size")));
    TRY(require_exactly(call, hidden, DIMS(input->sizes[1], width)));
    TRY(require_exactly(call, memory, sizes_of(hidden)));
    return check_cell(call, weights, LSTM_GATES, input->sizes[2], width, width);
}

/* One direction of one layer. oneDNN alone knows the size of the workspace, which is undefined
 * while gradients are off. */
COLD_RULE mkldnn_rnn_layer(rule_call *call, tensor input, tensor input_weight, tensor hidden_weight,
                           tensor hidden, tensor memory, int64_t width, int64_t mode,
                           bool has_biases, tensor input_bias, tensor hidden_bias)
{
    TRY(check_lstm_layer(call, input,
                         (recurrent_weights){input_weight, hidden_weight, NULL, NULL, NULL}, hidden,
                         memory, width, mode));
    if (has_biases) {
        LET(bias, binary(call, input_bias, hidden_bias));
    }
    TRY(output_contiguous(call, DIMS(input->sizes[0], input->sizes[1], width)));
    TRY(output_contiguous(call, sizes_of(hidden)));
    TRY(output_contiguous(call, sizes_of(memory)));
    return setting_of(call, TINFER_SETTING_GRAD)
               ? output_data_dependent(call, DIMS(TINFER_DIM_UNKNOWN))
               : output_undefined(call);
}

COLD_RULE mkldnn_rnn_layer_backward(rule_call *call, tensor input, tensor input_weight,
                                    tensor hidden_weight, tensor hidden, tensor memory,
                                    int64_t width, int64_t mode, optional_tensor grad,
                                    optional_tensor hidden_grad, optional_tensor memory_grad,
                                    bool has_biases, tensor input_bias, tensor hidden_bias,
                                    tensor result)
{
    const int_list bias =
        has_biases ? sizes_of(input_bias) : sizes_between(input_weight, 0, input_weight->rank > 0);
    const int_list sizes[] = {
        sizes_of(input),  sizes_of(input_weight), sizes_of(hidden_weight), bias, bias,
        sizes_of(hidden), sizes_of(memory)};
    bool any_grad = grad || hidden_grad || memory_grad;

    if (any_grad)
        TRY(check_lstm_layer(call, input,
                             (recurrent_weights){input_weight, hidden_weight, NULL, NULL, NULL},
                             hidden, memory, width, mode));
    if (any_grad && has_biases)
        TRY(unchecked(require_sizes(call, input_bias, sizes_of(hidden_bias))));
    if (any_grad)
        TRY(unchecked(require_filled_from(call, result, 0)));
    if (grad)
        TRY(unchecked(require_sizes(call, grad, DIMS(input->sizes[0], input->sizes[1], width))));
    for (int i = 0; i < 2; i++)
        TRY(require_exactly(call, i ? memory_grad : hidden_grad, sizes_of(hidden)));
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        TRY(any_grad ? output_contiguous(call, sizes[i]) : output_undefined(call));
    return TINFER_OK;
}
