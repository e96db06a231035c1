/* The public interface. */
#include "onnx/annotation.h"
#include "onnx/bodies.h"
#include "onnx/declarations.h"
#include "onnx/graph.h"
#include "onnx/inputs.h"
#include "onnx/sizes.h"
#include "onnx/summary.h"

/* No type of ONNX's depends on these, and asking the machine takes longer than a small model. */
static const char any_target[] = "cpu,threads=1,isa=avx2";

struct tinfer_onnx_model {
    walk state;
    tinfer_context *own_context;
    void *own_bytes;
    Wire__Model *message;
    frame top;
    scope values;
    size_t written_size; /* 0 until the graph is annotated */
};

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

static void forget_walk(tinfer_onnx_model *model)
{
    walk *state = &model->state;

    close_scope(&model->values);
    forget_ops(state);
    forget_sizes(state);
    state->note_count = state->conflict_count = state->premise_count = 0;
    state->noted_newer_opset = state->has_stale = false;
}

/* Before version 4 of the format, every initializer had to be an input, and was a constant. */
static tinfer_status walk_model(tinfer_onnx_model *model, size_t bytes)
{
    walk *state = &model->state;
    const Wire__Model *message = model->message;

    state->steps_left = MAX_EXTRA_STEPS + (int64_t)bytes;
    for (size_t i = 0; i < message->n_functions; i++)
        TRY(add_function(state, message->functions[i]));
    model->values = (scope){.within = &model->top, .memory = &state->memory};
    TRY(open_graph(state, &model->values, message->graph));
    TRY(add_model_inputs(state, &model->values));
    TRY(add_initializers(state, &model->values, message->ir_version >= 4 || !message->ir_version));
    return infer_graph(state, &model->values, tinfer_assumption_count(state->context));
}

/* A conflict casts doubt on the labels that were read as expressions, and a stale declaration on
 * the numbers of the others. Tells whether the walk rested on something that is now in doubt. */
static bool learns_to_doubt(walk *state)
{
    bool of_labels = !state->doubts_labels && state->has_read_label && state->conflict_count;
    bool of_numbers = !state->doubts_numbers && state->has_declared_number && state->has_stale;

    state->doubts_labels |= of_labels;
    state->doubts_numbers |= of_numbers;
    return of_labels || of_numbers;
}

static tinfer_status infer_model(tinfer_onnx_model *model, byte_string bytes)
{
    walk *state = &model->state;
    size_t assumed = tinfer_assumption_count(state->context);

    if (bytes.len > MAX_MODEL_BYTES)
        return fail_walk(
            state, TINFER_OVER_LIMIT,
            "the model is over protobuf's limit of 2 GiB; its weights must be external");
    TRY(check_bindings(state));
    TRY(unpack(state, &state->memory, &wire__model__descriptor, bytes, &model->message));
    if (!model->message->graph)
        return fail_walk(state, TINFER_INVALID,
                         "this is no ONNX model, or a truncated one: it has no graph");
    TRY(read_opsets(state, model->message, &model->top));
    state->doubts_numbers = state->options.input_count;
    TRY(walk_model(model, bytes.len));
    while (learns_to_doubt(state)) {
        forget_walk(model);
        tinfer_assumptions_keep(state->context, assumed);
        TRY(walk_model(model, bytes.len));
    }
    return report_declarations(state, &model->values);
}

tinfer_status tinfer_onnx_infer_with(tinfer_context *context, const void *bytes, size_t size,
                                     const tinfer_onnx_options *options, tinfer_onnx_model **model,
                                     tinfer_error *error)
{
    tinfer_onnx_model *made = calloc(1, sizeof *made);
    size_t assumed = tinfer_assumption_count(context);
    tinfer_status status;

    *model = NULL;
    if (!made)
        return tinfer_error_set(error, TINFER_NO_MEMORY, "out of memory");
    status = context ? TINFER_OK : tinfer_context_create(any_target, &made->own_context, error);
    made->state.context = context ? context : made->own_context;
    made->state.error = error;
    if (options)
        made->state.options = *options;
    if (status == TINFER_OK)
        status = infer_model(made, (byte_string){size, (uint8_t *)bytes});
    if (status != TINFER_OK) {
        if (context)
            tinfer_assumptions_keep(context, assumed);
        tinfer_onnx_model_free(made);
        return status;
    }
    *model = made;
    return TINFER_OK;
}

tinfer_status tinfer_onnx_infer(tinfer_context *context, const void *bytes, size_t size,
                                const tinfer_binding *bindings, size_t binding_count,
                                tinfer_onnx_model **model, tinfer_error *error)
{
    const tinfer_onnx_options options = {.bindings = bindings, .binding_count = binding_count};
    bool copies = size && size <= MAX_MODEL_BYTES;
    void *copy = copies ? malloc(size) : NULL;
    tinfer_status status;

    *model = NULL;
    if (copies && !copy)
        return tinfer_error_set(error, TINFER_NO_MEMORY, "out of memory");
    status = tinfer_onnx_infer_with(context, copies ? memcpy(copy, bytes, size) : bytes, size,
                                    &options, model, error);
    if (*model)
        (*model)->own_bytes = copy;
    else
        free(copy);
    return status;
}

tinfer_context *tinfer_onnx_model_context(const tinfer_onnx_model *model)
{
    return model->state.context;
}

void tinfer_onnx_model_free(tinfer_onnx_model *model)
{
    if (!model)
        return;
    forget_walk(model);
    forget_bodies(&model->state);
    arena_free(&model->state.memory);
    arena_free(&model->state.scratch);
    free(model->state.result_memory);
    free(model->own_bytes);
    tinfer_context_free(model->own_context);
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

size_t tinfer_onnx_premise_count(const tinfer_onnx_model *model)
{
    return model->state.premise_count;
}

const char *tinfer_onnx_premise_get(const tinfer_onnx_model *model, size_t index)
{
    return index < model->state.premise_count ? model->state.premises[index] : NULL;
}

tinfer_status tinfer_onnx_summarize(tinfer_onnx_model *model, tinfer_onnx_summary *summary,
                                    tinfer_error *error)
{
    model->state.error = error;
    return summarize(&model->state, &model->values, summary);
}

/* After a failure the graph may be half annotated, which a second attempt builds on. */
static tinfer_status annotate_model(tinfer_onnx_model *model, tinfer_error *error)
{
    walk *state = &model->state;

    state->error = error;
    if (!model->written_size) {
        TRY(annotate_graph(state, &model->values));
        model->written_size = wire__model__get_packed_size(model->message);
    }
    if (model->written_size <= MAX_MODEL_BYTES)
        return TINFER_OK;
    return fail_walk(state, TINFER_OVER_LIMIT,
                     "with its types, the model is over protobuf's limit of 2 GiB");
}

tinfer_status tinfer_onnx_model_write(tinfer_onnx_model *model, void *buffer, size_t capacity,
                                      size_t *size, tinfer_error *error)
{
    tinfer_status status = annotate_model(model, error);

    *size = model->written_size;
    TRY(status);
    if (*size > capacity)
        return tinfer_error_set(error, TINFER_BUFFER_TOO_SMALL, "the model takes %zu bytes", *size);
    wire__model__pack(model->message, buffer);
    return TINFER_OK;
}

size_t tinfer_onnx_annotate(const void *bytes, size_t size, void *buffer, size_t capacity)
{
    tinfer_onnx_model *model;
    size_t written = 0;

    if (tinfer_onnx_infer_with(NULL, bytes, size, NULL, &model, NULL) != TINFER_OK ||
        model->state.note_count ||
        tinfer_onnx_model_write(model, buffer, capacity, &written, NULL) != TINFER_OK)
        written = 0;
    tinfer_onnx_model_free(model);
    return written;
}

/* Gathers the many small pieces, and passes a large one on as it is. */
typedef struct sender {
    ProtobufCBuffer base;
    tinfer_onnx_sink *sink;
    void *user;
    bool has_failed;
    size_t length;
    uint8_t gathered[1 << 14];
} sender;

static void pass_on(sender *out, const void *bytes, size_t size)
{
    out->has_failed = out->has_failed || (size && !out->sink(out->user, bytes, size));
}

static void gather(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    sender *out = (sender *)buffer;

    if (size > sizeof out->gathered - out->length) {
        pass_on(out, out->gathered, out->length);
        out->length = 0;
    }
    if (size > sizeof out->gathered) {
        pass_on(out, bytes, size);
    } else if (size) {
        memcpy(out->gathered + out->length, bytes, size);
        out->length += size;
    }
}

tinfer_status tinfer_onnx_model_send(tinfer_onnx_model *model, tinfer_onnx_sink *sink, void *user,
                                     tinfer_error *error)
{
    sender out = {.base = {gather}, .sink = sink, .user = user};

    TRY(annotate_model(model, error));
    wire__model__pack_to_buffer(model->message, &out.base);
    pass_on(&out, out.gathered, out.length);
    return out.has_failed ? tinfer_error_set(error, TINFER_FAILED, "the model could not be written")
                          : TINFER_OK;
}
