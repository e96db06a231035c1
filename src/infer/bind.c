#include "infer/bind.h"

#include "rules/kit/argument_tags.h"
#include "rules/kit/layout.h"
#include "types/result_type.h"
#include "types/symbols/bounds.h"
#include "types/value.h"

enum {
    PLAIN_TENSOR_FLAGS = TINFER_TENSOR_WRAPPED_NUMBER | TINFER_TENSOR_CONJUGATE |
                         TINFER_TENSOR_NEGATIVE | TINFER_TENSOR_REQUIRES_GRAD,
    KNOWN_TENSOR_FLAGS = PLAIN_TENSOR_FLAGS | TINFER_TENSOR_STRIDES_UNKNOWN
};

typedef struct binder {
    rule_call *call;
    int index;
    const parameter *wanted;
    unsigned has;
} binder;

static bool is_integer_kind(parameter_kind kind)
{
    return kind == KIND_INT || kind == KIND_SYMINT;
}

static bool is_sequence(tinfer_value value)
{
    return holds_integers(value) || holds_items(value);
}

/* A lone value stands for each item of a list of fixed length. */
static tinfer_value item_at(tinfer_value list, uint32_t index)
{
    return is_sequence(list) ? list_item(list, index) : list;
}

static argument_fit fit_item(parameter_kind kind, tinfer_value value)
{
    if (kind == KIND_TENSOR && number_dtype(value.tag))
        return FIT_WRAPPED;
    if (kind == KIND_TENSOR)
        return value.tag == TINFER_TENSOR ? FIT_GOOD : FIT_NONE;
    if (value.tag == TINFER_SYMINT && (is_integer_kind(kind) || kind == KIND_SCALAR))
        return FIT_GOOD;
    /* PyTorch takes a bool for an int, either for a float, and 0 or 1 for a bool. */
    if (value.tag == TINFER_BOOL && (is_integer_kind(kind) || kind == KIND_FLOAT))
        return FIT_GOOD;
    if (value.tag == TINFER_INT &&
        (kind == KIND_FLOAT || (kind == KIND_BOOL && (uint64_t)value.as.integer <= 1)))
        return FIT_GOOD;
    return holds_kind(&value, kind) ? FIT_GOOD : FIT_NONE;
}

argument_fit fit_argument(const parameter *wanted, tinfer_value value)
{
    argument_fit fit = FIT_GOOD;

    if (value.tag == TINFER_NONE)
        return wanted->flags & TINFER_PARAMETER_OPTIONAL ? FIT_GOOD : FIT_NONE;
    if (!(wanted->flags & TINFER_PARAMETER_LIST))
        return fit_item(wanted->kind, value);
    if (!is_sequence(value))
        return wanted->fixed_length && is_integer_kind(wanted->kind) ? fit_item(wanted->kind, value)
                                                                     : FIT_NONE;
    if (wanted->kind == KIND_BOOL && wanted->fixed_length && value.length != wanted->fixed_length)
        return FIT_NONE;
    for (uint32_t i = 0; i < value.length && fit != FIT_NONE; i++) {
        tinfer_value item = item_at(value, i);
        bool is_gap = item.tag == TINFER_NONE && wanted->flags & PARAMETER_OPTIONAL_ITEMS;
        argument_fit item_fit = is_gap ? FIT_GOOD : fit_item(wanted->kind, item);

        fit = item_fit < fit ? item_fit : fit;
    }
    return fit;
}

static const char *describe_tag(uint32_t tag)
{
    static const char *const names[] = {"None",
                                        "a tensor",
                                        "an int",
                                        "a float",
                                        "a complex number",
                                        "a bool",
                                        "a symbolic int",
                                        "a string",
                                        "a dtype",
                                        "a device",
                                        "a layout",
                                        "a memory format",
                                        "a generator",
                                        "a list of ints",
                                        "a list of symbolic ints",
                                        "a list that does not fit",
                                        "a tuple that does not fit",
                                        "an opaque value"};

    return tag < sizeof names / sizeof *names ? names[tag] : "a value of an unknown tag";
}

static tinfer_status note_dim(binder *binding, tinfer_dim dim, const char *role)
{
    rule_call *call = binding->call;

    if (!is_number(dim))
        binding->has |= dim == TINFER_DIM_UNKNOWN ? HAS_UNKNOWN_DIMS : HAS_SYMBOLS;
    REQUIRE(dim >= 0 || !is_number(dim), "{a} has the negative {s} {}", binding->index, WORDS(role),
            dim);
    return TINFER_OK;
}

static tinfer_status fill_strides(binder *binding, tinfer_tensor *bound)
{
    rule_call *call = binding->call;
    tinfer_dim *strides = reserve(call, sizeof *strides * (size_t)bound->rank), step = 1;

    if (!strides)
        return TINFER_BUFFER_TOO_SMALL;
    for (int i = bound->rank - 1; i >= 0; i--) {
        strides[i] = step;
        if (i && bound->sizes[i] != 0)
            step = dim_mul(call, step, bound->sizes[i]);
    }
    bound->strides = strides;
    return TINFER_OK;
}

/* Families count on the sizes and strides of one argument not overflowing. */
static tinfer_status require_addressable(binder *binding, tensor bound)
{
    rule_call *call = binding->call;
    int64_t elements = 1, span = is_number(bound->offset) ? bound->offset : 0, reach;
    bool overflows = false;

    for (int i = 0; i < bound->rank; i++) {
        if (bound->sizes[i] <= 0)
            continue;
        overflows |= __builtin_mul_overflow(elements, bound->sizes[i], &elements);
        if (bound->strides && bound->strides[i] > 0)
            overflows |= __builtin_mul_overflow(bound->sizes[i], bound->strides[i], &reach) ||
                         __builtin_add_overflow(span, reach - bound->strides[i], &span);
    }
    REQUIRE(!overflows && !__builtin_mul_overflow(span, item_size(bound->dtype), &span),
            "{a} is too large: its elements or bytes do not fit in 63 bits", binding->index);
    return TINFER_OK;
}

static NOINLINE tinfer_status check_tensor(binder *binding, tensor given)
{
    rule_call *call = binding->call;

    REQUIRE(given && (given->sizes || given->rank <= 0), "{a} has a null descriptor or null sizes",
            binding->index);
    REQUIRE(is_dtype(given->dtype), "{a} has the unknown dtype number {}", binding->index,
            given->dtype);
    REQUIRE(!(given->flags & ~KNOWN_TENSOR_FLAGS), "{a} has unknown flags", binding->index);
    REQUIRE(given->rank >= TINFER_RANK_UNKNOWN, "{a} has the negative rank {}", binding->index,
            given->rank);
    if (given->rank > MAX_RANK)
        return over_limit(call, "{a} has rank {}, past the limit of {}", binding->index,
                          given->rank, MAX_RANK);
    if (given->rank == TINFER_RANK_UNKNOWN)
        binding->has |= HAS_UNKNOWN_RANK | HAS_UNKNOWN_DIMS;
    if (given->flags & TINFER_TENSOR_STRIDES_UNKNOWN)
        binding->has |= HAS_UNKNOWN_DIMS;
    for (int i = 0; i < given->rank; i++) {
        TRY(note_dim(binding, given->sizes[i], "size"));
        /* Rules count on it, so it is assumed of a size such as 3-n. */
        REQUIRE(!expression_of(call->symbols, given->sizes[i]) ||
                    must_be_at_most(call, 0, given->sizes[i]),
                "{a} has the negative size {}", binding->index, given->sizes[i]);
        if (given->strides)
            TRY(note_dim(binding, given->strides[i], "stride"));
    }
    TRY(note_dim(binding, given->offset, "offset"));
    TRY(note_dim(binding, given->storage_bytes, "storage size"));
    return require_addressable(binding, given);
}

/* As is_small, for a tensor with strides in which some dims are symbolic, and no size may be
 * negative. */
static bool is_small_with_symbols(binder *binding, tensor given)
{
    symbol_table *symbols = binding->call->symbols;
    uint64_t sizes = 0, strides = 0;
    bool has_symbols = expression_of(symbols, given->storage_bytes);

    if (!symbols || (uint32_t)given->rank - 1 >= SMALL_RANKS - 1 || !given->sizes ||
        !given->strides || given->flags & ~PLAIN_TENSOR_FLAGS ||
        (given->storage_bytes < 0 && !has_symbols) || (uint64_t)given->offset >> SMALL_STRIDE_BITS)
        return false;
    for (int i = 0; i < given->rank; i++) {
        if (given->sizes[i] >= 0)
            sizes |= (uint64_t)given->sizes[i];
        else if (dim_range(symbols, given->sizes[i]).least >= 0)
            has_symbols = true;
        else
            return false;
        if (!expression_of(symbols, given->strides[i]))
            strides |= (uint64_t)given->strides[i];
    }
    if (!has_symbols || sizes >= small_size_limits[given->rank] || strides >> SMALL_STRIDE_BITS)
        return false;
    binding->has |= HAS_SYMBOLS;
    return true;
}

ALWAYS_INLINE tinfer_status bind_tensor(binder *binding, tinfer_value *value)
{
    tensor given = value->as.tensor;
    bool needs_checks = !given || !is_dtype(given->dtype) || !is_small(given, false);
    tinfer_tensor *bound;

    if (needs_checks && given && is_dtype(given->dtype) && is_small_with_symbols(binding, given))
        return TINFER_OK;
    if (needs_checks)
        TRY(check_tensor(binding, given));
    if (given->strides || given->rank < 0 || given->flags & TINFER_TENSOR_STRIDES_UNKNOWN)
        return TINFER_OK;
    bound = reserve(binding->call, sizeof *bound);
    if (!bound)
        return TINFER_BUFFER_TOO_SMALL;
    *bound = *given;
    value->as.tensor = bound;
    TRY(fill_strides(binding, bound));
    return needs_checks ? require_addressable(binding, bound) : TINFER_OK;
}

static tinfer_status wrap_number(rule_call *call, tinfer_value *value)
{
    struct wrapped {
        tinfer_tensor tensor;
        tinfer_value number;
    } *wrapped = reserve(call, sizeof *wrapped);

    if (!wrapped)
        return TINFER_BUFFER_TOO_SMALL;
    wrapped->number = *value;
    wrapped->tensor = (tinfer_tensor){.dtype = number_dtype(value->tag),
                                      .flags = TINFER_TENSOR_WRAPPED_NUMBER,
                                      .contents = &wrapped->number};
    *value = tinfer_tensor_value(&wrapped->tensor);
    return TINFER_OK;
}

static tinfer_status bind_item(binder *binding, tinfer_value *value)
{
    parameter_kind kind = binding->wanted->kind;

    if (value->tag == TINFER_NONE || kind == KIND_OPAQUE)
        return value->tag == TINFER_TENSOR ? bind_tensor(binding, value) : TINFER_OK;
    if (kind == KIND_TENSOR)
        return value->tag == TINFER_TENSOR ? bind_tensor(binding, value)
                                           : wrap_number(binding->call, value);
    if (value->tag == TINFER_SYMINT && !is_number(value->as.integer))
        return note_dim(binding, value->as.integer, "value");
    if (kind == KIND_FLOAT && value->tag != TINFER_DOUBLE)
        *value = tinfer_double((double)value->as.integer);
    else if (kind == KIND_BOOL)
        *value = tinfer_bool(value->as.integer);
    else if (is_integer_kind(kind) || value->tag == TINFER_SYMINT)
        *value = tinfer_int(value->as.integer);
    return TINFER_OK;
}

static tinfer_status bind_list(binder *binding, tinfer_value *list)
{
    uint32_t length = is_sequence(*list) ? list->length : binding->wanted->fixed_length;
    bool of_integers = is_integer_kind(binding->wanted->kind), symbolic = false;
    void *items =
        reserve(binding->call, length * (of_integers ? sizeof(int64_t) : sizeof(tinfer_value)));

    if (!items)
        return TINFER_BUFFER_TOO_SMALL;
    for (uint32_t i = 0; i < length; i++) {
        tinfer_value item = item_at(*list, i);

        TRY(bind_item(binding, &item));
        symbolic |= item.tag == TINFER_SYMINT;
        if (of_integers)
            ((int64_t *)items)[i] = item.as.integer;
        else
            ((tinfer_value *)items)[i] = item;
    }
    *list = !of_integers ? tinfer_list(items, length)
            : symbolic   ? tinfer_symint_list(items, length)
                         : tinfer_int_list(items, length);
    return TINFER_OK;
}

static NOINLINE tinfer_status bind_argument(binder *binding, tinfer_value *value)
{
    rule_call *call = binding->call;

    if (is_sequence(*value) && value->length > MAX_LIST_LENGTH)
        return over_limit(call, "{a} has {} items, past the limit of {}", binding->index,
                          value->length, MAX_LIST_LENGTH);
    /* Autograd gives some kernels an undefined tensor that their schemas do not allow. */
    if (is_none(value) && binding->wanted->kind == KIND_TENSOR && !call->op->typing &&
        !(call->op->flags & OP_CUSTOM))
        return decline(call, "it has no rule, and {a} is undefined", binding->index);
    REQUIRE(fit_argument(binding->wanted, *value) != FIT_NONE, "expected {s} for {a}, but got {s}",
            WORDS(op_string(call->op, binding->wanted->type)), binding->index,
            WORDS(describe_tag(value->tag)));
    if (binding->wanted->flags & TINFER_PARAMETER_LIST && value->tag != TINFER_NONE)
        return bind_list(binding, value);
    return bind_item(binding, value);
}

tinfer_status bind_arguments(rule_call *call, size_t count, unsigned *has)
{
    const tinfer_op *op = call->op;
    tinfer_value *bound = reserve(call, op->argument_count * sizeof *bound);
    binder binding = {.call = call};

    REQUIRE(count <= op->argument_count, "expected at most {} arguments, but got {}",
            op->argument_count, (int64_t)count);
    if (!bound)
        return TINFER_BUFFER_TOO_SMALL;
    for (size_t i = 0; i < op->argument_count; i++) {
        binding.index = (int)i;
        binding.wanted = op_parameter(op, i);
        REQUIRE(i < count || binding.wanted->default_value != NO_DEFAULT,
                "the argument {a} is missing", binding.index);
        bound[i] = i < count ? call->args[i] : op->table->constants[binding.wanted->default_value];
        if (bound[i].tag == TINFER_TENSOR && binding.wanted->kind == KIND_TENSOR &&
            !(binding.wanted->flags & TINFER_PARAMETER_LIST))
            TRY(bind_tensor(&binding, &bound[i]));
        else if (!needs_no_binding(binding.wanted, &bound[i]))
            TRY(bind_argument(&binding, &bound[i]));
    }
    call->args = bound;
    *has = binding.has;
    return TINFER_OK;
}

static tinfer_status untag_value(rule_call *call, int index, tinfer_value *value);

static tinfer_status untag_items(rule_call *call, int index, tinfer_value *list)
{
    tinfer_value *items = reserve(call, list->length * sizeof *items);

    if (!items)
        return TINFER_BUFFER_TOO_SMALL;
    for (uint32_t i = 0; i < list->length; i++) {
        items[i] = list->as.items[i];
        TRY(untag_value(call, index, &items[i]));
    }
    list->as.items = items;
    return TINFER_OK;
}

/* As in PyTorch, a plain `int` takes a symbol's hint, with a guard. */
static tinfer_status untag_value(rule_call *call, int index, tinfer_value *value)
{
    parameter_kind kind = op_parameter(call->op, (size_t)index)->kind;
    bool wants_numbers = kind == KIND_INT && !(call->op->flags & OP_CUSTOM);

    /* A number this low would pass for a symbol, and means no more than the lowest one does. */
    if (value->tag == TINFER_INT && !is_number(value->as.integer))
        value->as.integer = TINFER_DIM_MIN;
    for (uint32_t i = 0; value->tag == TINFER_INT_LIST && i < value->length; i++)
        REQUIRE(is_number(value->as.integers[i]), "{a} holds a number below -2^62", index);
    if (value->tag == TINFER_SYMINT) {
        value->tag = TINFER_INT;
        if (wants_numbers)
            TRY(dim_number(call, value->as.integer, &value->as.integer));
    } else if (value->tag == TINFER_SYMINT_LIST) {
        int_list items = INTS(value->as.integers, (int)value->length);

        if (wants_numbers)
            TRY(settle_numbers(call, &items));
        *value = tinfer_int_list(items.items, value->length);
    }
    return value->tag == TINFER_LIST && kind == KIND_SCALAR ? untag_items(call, index, value)
                                                            : TINFER_OK;
}

tinfer_status untag_symbols(rule_call *call)
{
    size_t count = call->op->argument_count;
    tinfer_value *args = (tinfer_value *)call->args;

    /* A callback gets them as they were bound. */
    if (UNLIKELY(call->op->flags & OP_CUSTOM)) {
        if (!(args = reserve(call, count * sizeof *args)))
            return TINFER_BUFFER_TOO_SMALL;
        call->args = memcpy(args, call->args, count * sizeof *args);
    }
    for (size_t i = 0; i < count; i++)
        if (args[i].tag > TINFER_TENSOR)
            TRY(untag_value(call, (int)i, &args[i]));
    return TINFER_OK;
}
