/* The gradients of one step of a GRU or an LSTM, as formulas of elementwise operators. Each gives
 * those of both sets of gates, of the previous state and of both biases. */
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"

static tinfer_status add_bias(rule_call *call, tensor *gates, optional_tensor bias)
{
    if (!bias)
        return TINFER_OK;
    TRY(binary_uncast(call, *gates, bias));
    return take_output(call, gates);
}

static tinfer_status split_gates(rule_call *call, tensor gates, int count, tensor *parts)
{
    tinfer_output *first = call->next_output;

    TRY(split_in_chunks(call, gates, count, 1));
    if (call->next_output - first != count)
        return decline(call, "what the kernel reads past too few gates is not known");
    while (count--)
        TRY(take_output(call, &parts[count]));
    return TINFER_OK;
}

/* (left * right), and then the gradient of the activation whose result is `gate`. */
static tinfer_status output_gate_gradient(rule_call *call, tensor left, tensor right, tensor gate)
{
    LET(product, binary_uncast(call, left, right));
    return binary_uncast(call, product, gate);
}

static tinfer_status output_joined(rule_call *call, const tensor *parts, int count)
{
    tinfer_value items[4];

    for (int i = 0; i < count; i++)
        items[i] = tinfer_tensor_value(parts[i]);
    return concatenated(call, (tensor_list){items, count}, 1);
}

static tinfer_status output_gradients(rule_call *call, tensor input_gates, tensor hidden_gates,
                                      tensor state, bool has_biases)
{
    TRY(output_same(call, input_gates));
    TRY(output_same(call, hidden_gates));
    TRY(output_same(call, state));
    TRY(has_biases ? output_reduced(call, input_gates, DIM_BIT(0), false) : output_undefined(call));
    return has_biases ? output_reduced(call, hidden_gates, DIM_BIT(0), false)
                      : output_undefined(call);
}

COLD_RULE gru_cell_backward(rule_call *call, tensor grad, tensor input_gates, tensor hidden_gates,
                            tensor state, optional_tensor input_bias, optional_tensor hidden_bias)
{
    enum { RESET, UPDATE, NEW, GATES };
    tensor of_input[GATES], of_state[GATES];

    TRY(add_bias(call, &input_gates, input_bias));
    TRY(add_bias(call, &hidden_gates, hidden_bias));
    TRY(split_gates(call, input_gates, GATES, of_input));
    TRY(split_gates(call, hidden_gates, GATES, of_state));
    LET(reset, binary_uncast(call, of_input[RESET], of_state[RESET]));
    LET(update, binary_uncast(call, of_input[UPDATE], of_state[UPDATE]));
    LET(state_grad, binary_uncast(call, grad, update));
    LET(kept, binary_uncast(call, reset, of_state[NEW]));
    LET(fresh, binary_uncast(call, of_input[NEW], kept));
    LET(change, binary_uncast(call, state, fresh));
    LET(update_grad, output_gate_gradient(call, grad, change, update));
    LET(fresh_grad, binary_uncast(call, state_grad, fresh));
    LET(kept_grad, binary_uncast(call, fresh_grad, reset));
    LET(reset_grad, output_gate_gradient(call, fresh_grad, of_state[NEW], reset));
    LET(inputs, output_joined(call, (const tensor[]){reset_grad, update_grad, fresh_grad}, GATES));
    LET(hiddens, output_joined(call, (const tensor[]){reset_grad, update_grad, kept_grad}, GATES));
    return output_gradients(call, inputs, hiddens, state_grad, input_bias);
}

/* `grad` is that of the new hidden state, and `memory_grad` that of the new cell state. */
COLD_RULE lstm_cell_backward(rule_call *call, optional_tensor grad, optional_tensor memory_grad,
                             tensor input_gates, tensor hidden_gates, tensor memory,
                             tensor new_memory, optional_tensor input_bias,
                             optional_tensor hidden_bias)
{
    enum { INPUT, FORGET, CELL, OUTPUT, GATES };
    tensor parts[GATES];

    if (!grad && !memory_grad) {
        for (int i = 0; i < call->op->return_count; i++)
            TRY(output_undefined(call));
        return TINFER_OK;
    }
    LET(gates, binary_uncast(call, input_gates, hidden_gates));
    TRY(add_bias(call, &gates, input_bias));
    TRY(add_bias(call, &gates, hidden_bias));
    TRY(split_gates(call, gates, GATES, parts));
    LET(output_grad, grad ? output_gate_gradient(call, grad, new_memory, parts[OUTPUT])
                          : output_contiguous(call, sizes_of(memory)));
    LET(total, grad ? output_gate_gradient(call, grad, parts[OUTPUT], new_memory)
                    : output_same(call, memory_grad));
    TRY(add_bias(call, &total, grad ? memory_grad : NULL));
    LET(input_grad, output_gate_gradient(call, total, parts[CELL], parts[INPUT]));
    LET(forget_grad, output_gate_gradient(call, total, memory, parts[FORGET]));
    LET(cell_grad, output_gate_gradient(call, total, parts[INPUT], parts[CELL]));
    LET(state_grad, binary_uncast(call, total, parts[FORGET]));
    LET(joined,
        output_joined(call, (const tensor[]){input_grad, forget_grad, cell_grad, output_grad},
                      GATES));
    return output_gradients(call, joined, joined, state_grad, input_bias);
}
