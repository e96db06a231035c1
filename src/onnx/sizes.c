#include "onnx/sizes.h"

#include "onnx/types.h"
#include "types/ascii.h"

/* A large model has few expressions, each at many values. */
typedef struct size_facts {
    UT_hash_handle hh;
    tinfer_dim size, labelled;
    bool is_judged, is_given, is_mentioned;
    byte_string text;
} size_facts;

static bool is_symbolic(tinfer_dim size)
{
    return !is_number(size) && size != TINFER_DIM_UNKNOWN;
}

bool has_symbols(tinfer_value type)
{
    for (uint32_t i = 0; holds_items(type) && i < type.length; i++)
        if (has_symbols(type.as.items[i]))
            return true;
    if (type.tag != TINFER_TENSOR)
        return type.tag == TINFER_SYMINT && is_symbolic(type.as.integer);
    for (int i = 0; i < type.as.tensor->rank; i++)
        if (is_symbolic(type.as.tensor->sizes[i]))
            return true;
    return type.as.tensor->contents && has_symbols(*type.as.tensor->contents);
}

static tinfer_status simplify_tensor(walk *state, tinfer_value *type)
{
    tensor original = type->as.tensor;
    tinfer_value contents = original->contents ? *original->contents : tinfer_none(), *kept;
    tinfer_dim simpler[MAX_RANK], *sizes;
    tinfer_tensor *copy;
    bool has_changed;

    TRY(simplify_type(state, &contents));
    has_changed = original->contents && contents.as.items != original->contents->as.items;
    for (int i = 0; i < original->rank; i++) {
        simpler[i] = original->sizes[i];
        if (is_symbolic(simpler[i]))
            TRY(tinfer_dim_simplify(state->context, &simpler[i], state->error));
        has_changed |= simpler[i] != original->sizes[i];
    }
    if (!has_changed)
        return TINFER_OK;
    TRY(copy_tensor(state, original, 0, &copy, &sizes));
    ALLOCATE(kept, &state->scratch, 1);
    for (int i = 0; i < original->rank; i++)
        sizes[i] = simpler[i];
    *kept = contents;
    copy->contents = original->contents ? kept : NULL;
    *type = tinfer_tensor_value(copy);
    return TINFER_OK;
}

tinfer_status simplify_type(walk *state, tinfer_value *type)
{
    tinfer_value *copy = NULL;

    if (type->tag == TINFER_TENSOR)
        return simplify_tensor(state, type);
    if (type->tag == TINFER_SYMINT)
        return tinfer_dim_simplify(state->context, &type->as.integer, state->error);
    for (uint32_t i = 0; holds_items(*type) && i < type->length; i++) {
        tinfer_value item = type->as.items[i];

        TRY(simplify_type(state, &item));
        if (item.as.integer == type->as.items[i].as.integer)
            continue;
        if (!copy) {
            ALLOCATE(copy, &state->scratch, type->length);
            type->as.items = memcpy(copy, type->as.items, type->length * sizeof *copy);
        }
        copy[i] = item;
    }
    return TINFER_OK;
}

static tinfer_status facts_of(walk *state, tinfer_dim size, size_facts **found)
{
    size_facts *facts;

    HASH_FIND(hh, state->sizes, &size, sizeof size, facts);
    if (!facts) {
        ALLOCATE(facts, &state->memory, 1);
        *facts = (size_facts){.size = size, .labelled = TINFER_DIM_UNKNOWN};
        HASH_ADD(hh, state->sizes, size, sizeof size, facts);
    }
    *found = facts;
    return facts->hh.tbl ? TINFER_OK : out_of_memory(state);
}

static tinfer_status give_size(walk *state, tinfer_dim size)
{
    tinfer_dim symbols[MAX_EXPRESSION_LEAVES];
    size_facts *facts;

    for (size_t i = tinfer_dim_symbols(state->context, size, symbols, MAX_EXPRESSION_LEAVES);
         i--;) {
        TRY(facts_of(state, symbols[i], &facts));
        facts->is_judged = facts->is_given = true;
    }
    return TINFER_OK;
}

tinfer_status give_symbols(walk *state, tinfer_value type)
{
    for (int i = 0; type.tag == TINFER_TENSOR && i < type.as.tensor->rank; i++)
        TRY(give_size(state, type.as.tensor->sizes[i]));
    for (uint32_t i = 0; holds_items(type) && i < type.length; i++)
        TRY(give_symbols(state, type.as.items[i]));
    if (type.tag == TINFER_TENSOR && type.as.tensor->contents)
        return give_symbols(state, *type.as.tensor->contents);
    for (uint32_t i = 0; type.tag == TINFER_SYMINT_LIST && i < type.length; i++)
        TRY(give_size(state, type.as.integers[i]));
    return type.tag == TINFER_SYMINT ? give_size(state, type.as.integer) : TINFER_OK;
}

tinfer_status is_given_size(walk *state, tinfer_dim size, bool *is)
{
    tinfer_dim symbols[MAX_EXPRESSION_LEAVES];
    size_facts *facts, *part;

    *is = is_number(size);
    if (!is_symbolic(size))
        return TINFER_OK;
    TRY(facts_of(state, size, &facts));
    *is = facts->is_given;
    if (facts->is_judged)
        return TINFER_OK;
    *is = true;
    for (size_t i = tinfer_dim_symbols(state->context, size, symbols, MAX_EXPRESSION_LEAVES);
         i--;) {
        TRY(facts_of(state, symbols[i], &part));
        *is &= part->is_given;
    }
    facts->is_judged = true;
    facts->is_given = *is;
    return TINFER_OK;
}

tinfer_status is_known_type(walk *state, tinfer_value type, bool *is)
{
    *is = type.tag != TINFER_TENSOR || (type.as.tensor->dtype && type.as.tensor->rank >= 0);
    for (int i = 0; *is && type.tag == TINFER_TENSOR && i < type.as.tensor->rank; i++)
        TRY(is_given_size(state, type.as.tensor->sizes[i], is));
    for (uint32_t i = 0; *is && holds_items(type) && i < type.length; i++)
        TRY(is_known_type(state, type.as.items[i], is));
    return TINFER_OK;
}

tinfer_status claim_label(walk *state, tinfer_dim label, tinfer_dim size, bool *suits)
{
    size_facts *facts;

    TRY(facts_of(state, label, &facts));
    if (facts->labelled == TINFER_DIM_UNKNOWN)
        facts->labelled = size;
    *suits = facts->labelled == size;
    return TINFER_OK;
}

tinfer_status mention_once(walk *state, tinfer_dim size, bool *is_first)
{
    size_facts *facts;

    TRY(facts_of(state, size, &facts));
    *is_first = !facts->is_mentioned;
    facts->is_mentioned = true;
    return TINFER_OK;
}

tinfer_status size_text(walk *state, tinfer_dim size, byte_string *text)
{
    size_facts *facts;

    TRY(facts_of(state, size, &facts));
    if (!facts->text.len) {
        size_t length = tinfer_dim_format(state->context, size, NULL, 0);
        char *bytes;

        ALLOCATE(bytes, &state->memory, length + 1);
        tinfer_dim_format(state->context, size, bytes, length + 1);
        facts->text = (byte_string){length, (uint8_t *)bytes};
    }
    *text = facts->text;
    return TINFER_OK;
}

/* It may if a divisor is anything but a number. */
tinfer_status may_divide_by_zero(walk *state, tinfer_dim size, bool *may)
{
    byte_string text = {0};

    *may = false;
    if (is_symbolic(size))
        TRY(size_text(state, size, &text));
    for (size_t i = 0; i < text.len; i++)
        *may |= (text.data[i] == '/' || text.data[i] == '%') && text.data[i + 1] != '/' &&
                !is_digit((char)text.data[i + 1]);
    return TINFER_OK;
}

void forget_sizes(walk *state)
{
    HASH_CLEAR(hh, state->sizes);
}
