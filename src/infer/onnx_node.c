#include "infer/onnx_node.h"

#include "infer/engine.h"
#include "rules/onnx/contents.h"
#include "rules/onnx/registry.h"

/* A type as the constraints see it. */
typedef struct outline {
    type_form form; /* TYPE_FORM_COUNT for a nesting that no schema has */
    tinfer_dtype dtype;
} outline;

typedef struct node_binder {
    rule_call *call;
    int index;
    tinfer_dtype variables[MAX_PARAMETERS];
} node_binder;

static tinfer_status check_tensor(rule_call *call, int index, tensor given)
{
    REQUIRE(given && (given->sizes || given->rank <= 0) && given->rank >= TINFER_RANK_UNKNOWN &&
                given->dtype < DTYPE_COUNT,
            "{a} has a malformed descriptor", index);
    if (given->rank > MAX_RANK)
        return over_limit(call, "{a} has rank {}, past the limit of {}", index, given->rank,
                          MAX_RANK);
    for (int i = 0; i < given->rank; i++)
        REQUIRE(given->sizes[i] >= 0 || !is_number(given->sizes[i]), "{a} has the negative size {}",
                index, given->sizes[i]);
    if (has_elements(given)) {
        tinfer_value contents = *given->contents;

        REQUIRE(known_element_count(given) ==
                    (holds_integers(contents) || contents.tag == TINFER_LIST ? contents.length : 1),
                "the contents of {a} do not suit its sizes", index);
    }
    return TINFER_OK;
}

static type_form form_around(tinfer_value container, type_form inner)
{
    if (inner == TYPE_TENSOR)
        return is_map(container)        ? TYPE_MAP
               : is_optional(container) ? TYPE_OPTIONAL
                                        : TYPE_SEQUENCE;
    if (inner == TYPE_SEQUENCE && is_optional(container))
        return TYPE_OPTIONAL_SEQUENCE;
    return inner == TYPE_MAP && is_uniform_sequence(container) ? TYPE_SEQUENCE_OF_MAPS
                                                               : TYPE_FORM_COUNT;
}

static tinfer_status check_type(rule_call *call, int index, tinfer_value type, int depth,
                                outline *found)
{
    if (type.tag == TINFER_TENSOR || is_itemized_sequence(type)) {
        const tinfer_value *items = type.tag == TINFER_TENSOR ? &type : type.as.items;

        for (uint32_t i = 0; i < (items == &type ? 1 : type.length); i++) {
            REQUIRE(items[i].tag == TINFER_TENSOR, "expected the items of {a} to be tensors",
                    index);
            TRY(check_tensor(call, index, items[i].as.tensor));
            tinfer_dtype first = items->as.tensor->dtype, own = items[i].as.tensor->dtype;
            REQUIRE(!first || !own || own == first, "the items of {a} mix {t} and {t}", index,
                    first, own);
        }
        *found = (outline){items == &type ? TYPE_TENSOR : TYPE_SEQUENCE, items->as.tensor->dtype};
        return TINFER_OK;
    }
    REQUIRE(depth < MAX_NESTING && (is_optional(type) || is_map(type) || is_uniform_sequence(type)),
            "expected {a} to be a tensor, a sequence, an optional or a map", index);
    if (is_uniform_sequence(type)) {
        tinfer_value length = type.as.items[2];

        REQUIRE((length.tag == TINFER_INT || length.tag == TINFER_SYMINT) &&
                    (length.as.integer >= 0 || !is_number(length.as.integer)),
                "expected the length of {a} to be a size", index);
    }
    TRY(check_type(call, index, inner_type(type), depth + 1, found));
    found->form = form_around(type, found->form);
    return TINFER_OK;
}

static bool is_allowed(const onnx_formal *formal, outline found)
{
    tinfer_dtype_set dtypes =
        found.form < TYPE_FORM_COUNT ? allowed_types(formal)->dtypes[found.form] : 0;

    return found.dtype ? dtype_in(found.dtype, dtypes) : dtypes != 0;
}

static tinfer_status bind_input(node_binder *binder, const onnx_formal *formal, tinfer_value type)
{
    static const char *const forms[] = {
        "",          "a sequence of ",         "an optional ",         "an optional sequence of ",
        "a map to ", "a sequence of maps to ", "nested containers of "};
    rule_call *call = binder->call;
    tinfer_dtype *variable = &binder->variables[formal->variable];
    outline found;

    TRY(check_type(call, binder->index, type, 0, &found));
    REQUIRE(is_allowed(formal, found) || is_unknown_type(type),
            "{a} cannot be {s}{t}: it takes {s}", binder->index, WORDS(forms[found.form]),
            found.dtype, WORDS(allowed_types(formal)->text));
    if (!found.dtype || formal->marks & FORMAL_HETEROGENEOUS)
        return TINFER_OK;
    REQUIRE(!*variable || *variable == found.dtype,
            "expected {a} to be {t} like the other inputs of type {s}, but got {t}", binder->index,
            *variable, WORDS(op_string(call->op, formal->variable_name)), found.dtype);
    *variable = found.dtype;
    return TINFER_OK;
}

static tinfer_status bind_inputs(node_binder *binder, const parameter *wanted, tinfer_value given)
{
    rule_call *call = binder->call;
    const onnx_formal *formal = &onnx_formals(call->op)[binder->index];

    if (!(wanted->flags & TINFER_PARAMETER_LIST))
        return bind_input(binder, formal, given);
    REQUIRE(holds_items(given) && (given.length || wanted->flags & TINFER_PARAMETER_OPTIONAL),
            "expected a list of one or more for {a}", binder->index);
    for (uint32_t i = 0; i < given.length; i++)
        TRY(bind_input(binder, formal, given.as.items[i]));
    return TINFER_OK;
}

static bool fits_attribute(const parameter *wanted, tinfer_value given)
{
    if (wanted->flags & TINFER_PARAMETER_LIST)
        return given.length <= INT32_MAX &&
               ((given.tag == TINFER_INT_LIST && wanted->kind != KIND_STRING) ||
                (given.tag == TINFER_LIST && (wanted->kind != KIND_INT || !given.length)));
    switch (wanted->kind) {
    case KIND_INT:
        return given.tag == TINFER_INT || given.tag == TINFER_BOOL || given.tag == TINFER_DTYPE;
    case KIND_FLOAT:
        return given.tag == TINFER_DOUBLE || given.tag == TINFER_INT;
    case KIND_STRING:
        return given.tag == TINFER_STRING;
    default:
        return wanted->kind == KIND_OPAQUE || given.tag == TINFER_TENSOR;
    }
}

/* A dtype may stand for its number in ONNX. */
static tinfer_status bind_attribute(node_binder *binder, const parameter *wanted,
                                    tinfer_value *given)
{
    rule_call *call = binder->call;
    outline found;

    REQUIRE(fits_attribute(wanted, *given), "expected {s} for the attribute {a}",
            WORDS(op_string(call->op, wanted->type)), binder->index);
    if (wanted->kind == KIND_INT && !(wanted->flags & TINFER_PARAMETER_LIST))
        *given = tinfer_int(given->tag == TINFER_DTYPE
                                ? tinfer_dtype_to_onnx((tinfer_dtype)given->as.integer)
                                : clamped_to_dim(given->as.integer));
    if (wanted->kind == KIND_TENSOR || (wanted->kind == KIND_OPAQUE && given->tag != TINFER_STRING))
        return check_type(call, binder->index, *given, 0, &found);
    return TINFER_OK;
}

/* The number of outputs follows the arguments. */
static tinfer_status bind_node(node_binder *binder, size_t count)
{
    rule_call *call = binder->call;
    const tinfer_op *op = call->op;
    const tinfer_value *given = call->args;
    tinfer_value *bound = reserve(call, (op->argument_count + 1U) * sizeof *bound);

    REQUIRE(count <= op->argument_count ||
                (count == op->argument_count + 1U && given[op->argument_count].tag == TINFER_INT),
            "expected at most {} arguments, but got {}", op->argument_count, (int64_t)count);
    if (!bound)
        return TINFER_BUFFER_TOO_SMALL;
    for (size_t i = 0; i <= op->argument_count; i++)
        bound[i] = i < count && !is_none(&given[i]) ? given[i] : tinfer_none();
    call->args = bound;
    for (binder->index = 0; binder->index < op->argument_count; binder->index++, bound++) {
        const parameter *wanted = op_parameter(op, (size_t)binder->index);

        if (!is_none(bound)) {
            TRY(wanted->flags & TINFER_PARAMETER_KEYWORD_ONLY
                    ? bind_attribute(binder, wanted, bound)
                    : bind_inputs(binder, wanted, *bound));
            continue;
        }
        REQUIRE(wanted->default_value != NO_DEFAULT, "the required {s} {a} is missing",
                WORDS(wanted->flags & TINFER_PARAMETER_KEYWORD_ONLY ? "attribute" : "input"),
                binder->index);
        *bound = op->table->constants[wanted->default_value];
    }
    return TINFER_OK;
}

static tinfer_dtype constrained_dtype(const node_binder *binder, const onnx_formal *formal)
{
    tinfer_dtype_set dtypes = allowed_types(formal)->dtypes[TYPE_TENSOR];

    if (dtypes && !(dtypes & (dtypes - 1)))
        return (tinfer_dtype)__builtin_ctzll(dtypes);
    return binder->variables[formal->variable];
}

static bool is_wholly_known(tensor output)
{
    for (int i = 0; i < output->rank; i++)
        if (output->sizes[i] == UNKNOWN)
            return false;
    return output->rank >= 0 && output->dtype;
}

/* The families leave it to this to copy the fractions that they pass on from their inputs. */
static void own_fractions(rule_call *call, tensor output)
{
    const tinfer_value *list = output->contents;

    for (uint32_t i = 0; list && list->tag == TINFER_LIST && i < list->length; i++) {
        tinfer_value *element = (tinfer_value *)&list->as.items[i];
        char *cursor =
            element->tag == TINFER_TUPLE ? reserve_or_note(call, value_deep_size(*element)) : NULL;

        if (cursor)
            *element = value_copy_into(*element, &cursor);
    }
}

static tinfer_status finish_node(rule_call *call)
{
    const tinfer_op *op = call->op;
    bool is_known = true;

    while (output_count(call) < op->return_count)
        TRY(output_unknown_sizes(call, TINFER_RANK_UNKNOWN));
    for (size_t i = 0; i < output_count(call); i++) {
        tinfer_output *output = &call->result->outputs[i];
        tinfer_tensor *made = &output->tensor;
        uint8_t index = output->return_index =
            i < op->return_count ? (uint8_t)i : op->return_count - 1;

        if (output->kind == TINFER_OUTPUT_VALUE)
            continue;
        *made = (tinfer_tensor){.dtype = call->dtypes[index] || index ? call->dtypes[index]
                                                                      : made->dtype,
                                .flags = TINFER_TENSOR_STRIDES_UNKNOWN,
                                .rank = made->rank,
                                .sizes = made->sizes,
                                .storage_bytes = UNKNOWN,
                                .contents = made->contents};
        own_fractions(call, made);
        is_known &= is_wholly_known(made);
    }
    return is_known ? TINFER_OK
                    : FAIL(call, TINFER_DATA_DEPENDENT, "part of the result is not known", 0);
}

tinfer_status infer_onnx_node(rule_call *call, size_t count)
{
    const onnx_formal *outputs = onnx_formals(call->op) + onnx_input_count(call->op);
    node_binder binder = {.call = call};
    tinfer_status status;

    TRY(bind_node(&binder, count));
    if (!call->op->shape)
        return decline(call, "its result comes from a graph, so it takes a whole model");
    for (int i = 0; i < call->op->return_count; i++)
        call->dtypes[i] = constrained_dtype(&binder, &outputs[i]);
    status = run_shape_rule(call);
    if (status == TINFER_OK)
        status = finish_node(call);
    if (call->notes & NOTE_NO_ROOM)
        return TINFER_BUFFER_TOO_SMALL;
    REQUIRE(!(call->notes & NOTE_OVERFLOW),
            "a size of the result overflows, or is divided by zero");
    return status;
}
