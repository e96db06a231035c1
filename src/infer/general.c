/* The engine's general path: bind the arguments, ask the callback or the rules, then the fallback.
 */
#include "infer/engine.h"

#include "infer/bind.h"
#include "infer/custom.h"
#include "infer/error.h"
#include "infer/itemwise.h"
#include "infer/onnx_node.h"
#include "rules/kit/outputs.h"
#include "rules/onnx/registry.h"
#include "types/status.h"
#include "types/symbols/assumptions.h"

#include <stdlib.h>

/* Enough for the longest lists and the highest ranks that the limits allow together. */
#define MOST_RESULT_BYTES ((size_t)1 << 29)

/* What the rules made of a call. */
typedef struct typed_call {
    rule_call call;
    tinfer_context *context;
    const tinfer_value *bound;
    unsigned has;
    bool has_dtypes;
} typed_call;

static tinfer_status bind_call(typed_call *typed, size_t count)
{
    rule_call *call = &typed->call;

    memset(call->dtypes, 0, sizeof call->dtypes);
    call->symbols = context_or_default(typed->context)->symbols;
    TRY(bind_arguments(call, count, &typed->has));
    typed->bound = call->args;
    REQUIRE(call->symbols || !(typed->has & HAS_SYMBOLS),
            "a symbolic size does not belong to this context");
    if (!(typed->has & HAS_SYMBOLS))
        call->symbols = NULL;
    return typed->has ? untag_symbols(call) : TINFER_OK;
}

/* A missing kernel is an error only once the shapes have passed, so it is returned with dtypes. */
static tinfer_status apply_dtype_rule(typed_call *typed)
{
    rule_call *call = &typed->call;
    const tinfer_op *op = call->op;
    const condition *held = NULL;
    int verdict = TYPING_UNKNOWN;
    tinfer_status status = TINFER_OK;

    if (typed->has & HAS_UNKNOWN_RANK)
        return decline(call, "the rank of an argument is not known");
    if (op->flags & OP_CUSTOM)
        verdict = custom_op_typing(op, call->args, call->default_dtype, call->dtypes);
    else if (op->typing)
        verdict = op->typing(call->args, call->default_dtype, call->dtypes);
    if (verdict == TYPING_UNKNOWN && !op->typing)
        return decline(
            call, op->rule_text[TINFER_RULE_MISSING] ? "it has no rule ({s})" : "it has no rule",
            WORDS(op_string(op, op->rule_text[TINFER_RULE_MISSING])));
    if (verdict == TYPING_LOOSE)
        return decline(call, "its dtype rule does not cover this call");
    if (verdict != TYPING_ACCEPTED)
        held = condition_that_holds(op, call->args, call->default_dtype);
    if (held || verdict == TYPING_UNKNOWN)
        status = record_rejected_dtypes(call, held);
    if (status == TINFER_NO_KERNEL && verdict == TYPING_UNKNOWN)
        return status;
    if (status == TINFER_NO_KERNEL && context_or_default(typed->context)->assume_kernels)
        status = TINFER_OK;
    typed->has_dtypes = status == TINFER_OK || status == TINFER_NO_KERNEL;
    return status;
}

static tinfer_status apply_shape_rule(typed_call *typed)
{
    rule_call *call = &typed->call;
    const tinfer_op *op = call->op;

    if (typed->has & HAS_UNKNOWN_DIMS)
        return decline(call, "a size or stride of an argument is not known");
    if (op->flags & OP_ITEMWISE)
        return finish_outputs(call, infer_itemwise(call, typed->context));
    if (!op->shape)
        return decline(call, "it has no shape rule");
    if (typed->has & HAS_SYMBOLS && !(op->flags & OP_SYMBOLIC))
        return decline(call, "its shape rule takes no symbolic sizes");
    return finish_outputs(call, run_shape_rule(call));
}

static tinfer_status apply_rules(typed_call *typed)
{
    tinfer_status dtype_status = apply_dtype_rule(typed), shape_status;

    if (!typed->has_dtypes)
        return dtype_status;
    shape_status = apply_shape_rule(typed);
    if (dtype_status == TINFER_OK || shape_status == TINFER_INVALID ||
        shape_status == TINFER_BUFFER_TOO_SMALL)
        return shape_status;
    return apply_dtype_rule(typed);
}

static tinfer_status ask_callback(typed_call *typed, tinfer_callback *callback, void *user)
{
    rule_call *call = &typed->call;
    tinfer_result *result = call->result;
    tinfer_status status;

    result->count = 0;
    result->unused = call->unused;
    tinfer_error_set(&result->error, TINFER_OK, "its callback gave no reason");
    status =
        callback(user, typed->context, call->op, typed->bound, call->op->argument_count, result);
    call->next_output = result->outputs + result->count;
    call->unused = result->unused;
    if (is_answer(status) && finish_added_outputs(call) != TINFER_OK)
        status = TINFER_FAILED;
    if (!is_answer(status))
        drop_outputs_from(call, result->outputs);
    return status;
}

static tinfer_status output_dtypes_alone(typed_call *typed)
{
    rule_call *call = &typed->call;

    for (int i = 0; typed->has_dtypes && i < call->op->return_count; i++) {
        if (!call->dtypes[i]) {
            drop_outputs_from(call, call->result->outputs);
            break;
        }
        TRY(op_return(call->op, (size_t)i)->kind == KIND_TENSOR
                ? output_data_dependent(call, NO_LIST)
                : output_unknown_value(call));
        last_output(call)->tensor.dtype = call->dtypes[i];
        last_output(call)->return_index = (uint8_t)i;
    }
    return TINFER_NO_RULE;
}

static tinfer_status answer(typed_call *typed, tinfer_source *source)
{
    const tinfer_context *options = context_or_default(typed->context);
    rule_call *call = &typed->call;
    void *user = NULL;
    tinfer_callback *callback = custom_op_callback(call->op, &user);
    tinfer_status status = callback ? ask_callback(typed, callback, user) : apply_rules(typed);

    *source = callback ? TINFER_SOURCE_CALLBACK : TINFER_SOURCE_RULE;
    if (status != TINFER_NO_RULE)
        return status;
    drop_outputs_from(call, call->result->outputs);
    if (options->fallback && !typed->has) {
        *source = TINFER_SOURCE_FALLBACK;
        status = ask_callback(typed, options->fallback, options->fallback_user);
        /* The table's dtypes are the real kernel's, which the fallback's may not be. */
        if (status == TINFER_OK && typed->has_dtypes)
            stamp_dtypes(call);
        if (status != TINFER_NO_RULE)
            return status;
    }
    *source = TINFER_SOURCE_NONE;
    return output_dtypes_alone(typed);
}

typedef struct request {
    tinfer_context *context;
    const tinfer_op *op;
    const tinfer_value *args;
    size_t count;
    tinfer_dtype *dtypes; /* set when they alone are asked for */
    size_t bytes_used;
} request;

static void collect_dtypes(const rule_call *call, tinfer_dtype *dtypes)
{
    memcpy(dtypes, call->dtypes, call->op->return_count);
    for (tinfer_output *output = call->result->outputs; output < call->next_output; output++) {
        bool is_first =
            output == call->result->outputs || output[-1].return_index != output->return_index;

        if (output->return_index >= call->op->return_count)
            continue;
        if (is_first || dtypes[output->return_index] != output->tensor.dtype)
            dtypes[output->return_index] = is_first ? output->tensor.dtype : TINFER_DTYPE_UNKNOWN;
    }
}

static tinfer_status answer_dtypes(typed_call *typed, tinfer_dtype *dtypes)
{
    rule_call *call = &typed->call;
    void *user = NULL;
    tinfer_callback *callback = custom_op_callback(call->op, &user);
    tinfer_status status = callback ? ask_callback(typed, callback, user)
                           : call->op->flags & OP_TYPED_BY_SHAPE ? apply_rules(typed)
                                                                 : apply_dtype_rule(typed);

    if (!is_answer(status))
        return status;
    collect_dtypes(call, dtypes);
    return TINFER_OK;
}

static tinfer_status answer_onnx(rule_call *call, const request *asked, symbol_table *stand_in)
{
    tinfer_status status;

    call->symbols = asked->context ? symbols_open(&asked->context->symbols) : stand_in;
    if (!call->symbols)
        return out_of_memory(&call->result->error);
    status = infer_onnx_node(call, asked->count);
    if (!asked->dtypes || !is_answer(status))
        return status;
    collect_dtypes(call, asked->dtypes);
    return TINFER_OK;
}

/* A call that gets no answer leaves no assumption behind. */
static tinfer_status settle_symbols(rule_call *call, size_t facts_before, tinfer_status status)
{
    if (call->symbols->trouble)
        status = take_trouble(call->symbols, &call->result->error);
    if (!is_answer(status))
        keep_facts(call->symbols, facts_before);
    return status;
}

static tinfer_status attempt(request *asked, tinfer_result *result)
{
    typed_call typed = {.context = asked->context};
    tinfer_source source = TINFER_SOURCE_RULE;
    size_t facts_before = tinfer_assumption_count(asked->context);
    symbol_table stand_in = {.is_closed = true};
    tinfer_status status;

    begin_call(&typed.call, asked->context, asked->op, asked->args, result);
    if (is_onnx_op(asked->op))
        status = answer_onnx(&typed.call, asked, &stand_in);
    else if ((status = bind_call(&typed, asked->count)) == TINFER_OK)
        status = asked->dtypes ? answer_dtypes(&typed, asked->dtypes) : answer(&typed, &source);
    if (typed.call.symbols)
        status = settle_symbols(&typed.call, facts_before, status);
    asked->bytes_used = (size_t)(result->end - (char *)result->outputs) - room_left(&typed.call);
    return end_call(&typed.call, source, status);
}

/* Only running the call tells how much memory it takes. */
static tinfer_status attempt_on_heap(request *asked, tinfer_error *error)
{
    for (size_t size = (size_t)2 * TINFER_RESULT_BYTES; size <= MOST_RESULT_BYTES; size *= 2) {
        void *memory = malloc(size);
        tinfer_result trial;
        tinfer_status status;

        if (!memory)
            return out_of_memory(error);
        tinfer_result_init(&trial, memory, size);
        status = attempt(asked, &trial);
        free(memory);
        if (status != TINFER_BUFFER_TOO_SMALL) {
            *error = trial.error;
            return status;
        }
    }
    return tinfer_error_set(error, TINFER_OVER_LIMIT, "the result takes more than %zu MiB",
                            MOST_RESULT_BYTES >> 20);
}

tinfer_status infer_generally(tinfer_context *context, const tinfer_op *op,
                              const tinfer_value *args, size_t count, tinfer_result *result)
{
    request asked = {context, op, args, count, NULL, 0};
    tinfer_status status = attempt(&asked, result);

    if (status != TINFER_BUFFER_TOO_SMALL)
        return status;
    status = attempt_on_heap(&asked, &result->error);
    if (is_answer(status) || status == TINFER_NO_RULE) {
        /* A rule that declines may have asked for the room of one output that it never gave. */
        result->needed = asked.bytes_used + sizeof(tinfer_output) + 2 * _Alignof(tinfer_output);
        status = tinfer_error_set(&result->error, TINFER_BUFFER_TOO_SMALL,
                                  "the result needs %zu bytes", result->needed);
    }
    result->error.op = op;
    return status;
}

tinfer_status infer_dtypes_generally(tinfer_context *context, const tinfer_op *op,
                                     const tinfer_value *args, size_t count, tinfer_dtype *dtypes,
                                     tinfer_error *error)
{
    tinfer_dtype found[MAX_PARAMETERS];
    request asked = {context, op, args, count, found, 0};
    char memory[TINFER_RESULT_BYTES];
    tinfer_result result;
    tinfer_status status;

    tinfer_result_init(&result, memory, sizeof memory);
    status = attempt(&asked, &result);
    if (status == TINFER_BUFFER_TOO_SMALL)
        status = attempt_on_heap(&asked, &result.error);
    for (int i = 0; status == TINFER_OK && i < op->return_count; i++)
        dtypes[i] = found[i];
    if (status != TINFER_OK && error) {
        *error = result.error;
        error->op = op;
    }
    return status;
}
