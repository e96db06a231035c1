/* The public interface. */
#include "onnx/graph.h"
#include "onnx/lookup.h"

struct tinfer_onnx_model {
    walk state;
    Wire__Model *message;
    frame top;
    scope values;
    size_t written_size; /* 0 until the graph is annotated */
};

static tinfer_status take_bindings(walk *state, const tinfer_binding *bindings, size_t count)
{
    ALLOCATE(state->bindings_used, &state->memory, count);
    for (size_t i = 0; i < count; i++) {
        byte_string name = bytes_of(bindings[i].name);

        if (bindings[i].value < 0)
            return fail_walk(state, TINFER_INVALID, "the size {n} cannot be negative", name);
        for (size_t j = 0; j < i; j++)
            if (spells(name, bindings[j].name))
                return fail_walk(state, TINFER_INVALID, "the size {n} is bound more than once",
                                 name);
        state->bindings_used[i] = false;
    }
    state->bindings = bindings;
    state->binding_count = count;
    return TINFER_OK;
}

/* Before version 3 of the format, there was only opset 1. */
static tinfer_status read_opsets(walk *state, const Wire__Model *message, frame *top)
{
    static const Wire__Opset first = {.has_version = true, .version = 1};
    static const Wire__Opset *const implied[] = {&first};

    if (!message->n_opset_import && (message->ir_version >= 3 || !message->ir_version))
        return fail_walk(state, TINFER_INVALID, "the model imports no opset; it may be truncated");
    top->opsets = message->n_opset_import ? message->opset_import : (Wire__Opset **)implied;
    top->opset_count = message->n_opset_import ? message->n_opset_import : 1;
    return TINFER_OK;
}

static tinfer_status infer_model(tinfer_onnx_model *model, byte_string bytes)
{
    walk *state = &model->state;

    if (bytes.len > MAX_MODEL_BYTES)
        return fail_walk(
            state, TINFER_OVER_LIMIT,
            "the model is over protobuf's limit of 2 GiB; its weights must be external");
    state->steps_left = MAX_EXTRA_STEPS + (int64_t)bytes.len;
    TRY(unpack(state, &state->memory, &wire__model__descriptor, bytes, &model->message));
    if (!model->message->graph)
        return fail_walk(state, TINFER_INVALID,
                         "this is no ONNX model, or a truncated one: it has no graph");
    TRY(read_opsets(state, model->message, &model->top));
    for (size_t i = 0; i < model->message->n_functions; i++)
        TRY(add_function(state, model->message->functions[i]));
    model->values = (scope){.within = &model->top, .memory = &state->memory};
    return infer_graph(state, &model->values, model->message->graph, NULL, 0);
}

tinfer_status tinfer_onnx_infer(tinfer_context *context, const void *bytes, size_t size,
                                const tinfer_binding *bindings, size_t binding_count,
                                tinfer_onnx_model **model, tinfer_error *error)
{
    tinfer_onnx_model *made = calloc(1, sizeof *made);
    size_t assumed = tinfer_assumption_count(context);
    tinfer_status status;

    *model = NULL;
    if (!made)
        return tinfer_error_set(error, TINFER_NO_MEMORY, "out of memory");
    made->state.context = context;
    made->state.error = error;
    status = take_bindings(&made->state, bindings, binding_count);
    if (status == TINFER_OK)
        status = infer_model(made, (byte_string){size, (uint8_t *)bytes});
    if (status != TINFER_OK) {
        tinfer_assumptions_keep(context, assumed);
        tinfer_onnx_model_free(made);
        return status;
    }
    *model = made;
    return TINFER_OK;
}

void tinfer_onnx_model_free(tinfer_onnx_model *model)
{
    if (!model)
        return;
    close_scope(&model->values);
    forget_ops(&model->state);
    arena_free(&model->state.memory);
    arena_free(&model->state.scratch);
    free(model->state.result_memory);
    free(model);
}

size_t tinfer_onnx_value_count(const tinfer_onnx_model *model)
{
    return model->values.count;
}

tinfer_onnx_value tinfer_onnx_value_get(const tinfer_onnx_model *model, size_t index)
{
    const graph_value *values = model->values.values;

    if (index >= model->values.count)
        return (tinfer_onnx_value){0};
    return (tinfer_onnx_value){string_value_of(name_of_value(&values[index])), *values[index].type};
}

size_t tinfer_onnx_note_count(const tinfer_onnx_model *model)
{
    return model->state.note_count;
}

tinfer_onnx_note tinfer_onnx_note_get(const tinfer_onnx_model *model, size_t index)
{
    return index < model->state.note_count ? model->state.notes[index] : (tinfer_onnx_note){0};
}

/* After a failure the graph may be half annotated, which a second attempt builds on. */
tinfer_status tinfer_onnx_model_write(tinfer_onnx_model *model, void *buffer, size_t capacity,
                                      size_t *size, tinfer_error *error)
{
    walk *state = &model->state;

    state->error = error;
    state->memory.ran_out = state->scratch.ran_out = false;
    if (!model->written_size) {
        TRY(annotate_graph(state, &model->values, model->message->graph));
        model->written_size = wire__model__get_packed_size(model->message);
    }
    *size = model->written_size;
    if (*size > MAX_MODEL_BYTES)
        return fail_walk(state, TINFER_OVER_LIMIT,
                         "with its types, the model is over protobuf's limit of 2 GiB");
    if (*size > capacity)
        return fail_walk(state, TINFER_BUFFER_TOO_SMALL, "the model takes {d} bytes", *size);
    wire__model__pack(model->message, buffer);
    return TINFER_OK;
}
