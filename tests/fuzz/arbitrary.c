#include "fuzz/arbitrary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { UNUSUAL = 224, RARE = 250, MOST_BLOCKS = 1 << 14, LONGEST_LIST = 66 };

typedef struct source {
    const uint8_t *next, *end;
    tinfer_context *context;
    tinfer_dtype dtype;
    const tinfer_tensor *last_tensor;
    size_t block_count;
    void *blocks[MOST_BLOCKS];
} source;

static unsigned take(source *from)
{
    return from->next < from->end ? *from->next++ : 0;
}

/* Each array is a block of its own, so that ASan sees a read past it. */
static void *allocate(source *from, size_t bytes)
{
    CHECK(from->block_count < MOST_BLOCKS);
    return from->blocks[from->block_count++] = malloc(bytes);
}

int64_t extreme_integer(unsigned choice)
{
    static const int powers[] = {6, 15, 26, 31, 32, 53, 61, 62, 63};
    uint64_t magnitude = (UINT64_C(1) << powers[choice / 6 % COUNT(powers)]) + choice % 3 - 1;

    return (int64_t)(choice % 6 < 3 ? magnitude : -magnitude);
}

static int64_t take_integer(source *from)
{
    static const int64_t usual[] = {1, 0, 2, -1, 3, 1, 4, -2, 2, 5, -3, 6, 8, -5, 16};
    unsigned choice = take(from);

    return choice < UNUSUAL ? usual[choice % COUNT(usual)] : extreme_integer(take(from));
}

/* A dim that is no number must come from the context. */
static tinfer_dim take_dim(source *from, int64_t number)
{
    static const char *const spellings[] = {"?", "n", "m", "n+1", "2*n", "n*m", "(n+1)//2", "3-n"};
    const char *spelling = spellings[take(from) % COUNT(spellings)];
    tinfer_value *value = NULL;

    if (tinfer_value_parse(from->context, spelling, strlen(spelling), &value, NULL) == TINFER_OK)
        number = value->as.integer;
    tinfer_value_free(value);
    return number;
}

static tinfer_dim take_extent(source *from)
{
    static const tinfer_dim usual[] = {2, 1, 3, 4, 2, 0, 3, 6, 8};
    unsigned choice = take(from);

    if (choice < UNUSUAL)
        return usual[choice % COUNT(usual)];
    return choice < RARE ? extreme_integer(take(from)) & INT64_MAX : take_dim(from, -1);
}

static size_t take_length(source *from, size_t usual)
{
    unsigned choice = take(from);

    return choice < 96 ? usual : choice < RARE ? choice % 7 : LONGEST_LIST - choice % 4;
}

static tinfer_dtype take_dtype(source *from)
{
    unsigned choice = take(from);

    if (choice < 128)
        return from->dtype;
    if (choice < UNUSUAL)
        return choice % 4 ? TINFER_I64 : TINFER_B8;
    return (tinfer_dtype)(take(from) % (choice < RARE ? 17 : 70));
}

static double take_real(source *from)
{
    static const double reals[] = {0.5,  1,     0,     2,      -1,  1e-5,     1.5,
                                   1e10, 1e300, -1e19, 5e-324, NAN, INFINITY, -INFINITY};

    return reals[take(from) % COUNT(reals)];
}

static tinfer_value take_number(source *from)
{
    unsigned choice = take(from) % 8;

    if (choice < 6)
        return choice < 3 ? tinfer_int(take_integer(from)) : tinfer_double(take_real(from));
    if (choice == 6)
        return tinfer_bool(take(from) % 2);

    tinfer_complex *number = allocate(from, sizeof *number);
    number->real = take_real(from);
    number->imag = take_real(from);
    return tinfer_complex_value(number);
}

static void take_layout(source *from, tinfer_tensor *tensor)
{
    unsigned choice = take(from);
    tinfer_dim *strides = allocate(from, (size_t)tensor->rank * sizeof *strides);
    uint64_t step = 1;

    for (int i = 0; i < tensor->rank; i++) {
        int dim = (tensor->rank - 1 - i + (choice < 160 ? 0 : (int)choice)) % tensor->rank;

        strides[dim] = choice < UNUSUAL ? (tinfer_dim)(step & INT64_MAX) : take_extent(from);
        step *= tensor->sizes[dim] > 0 ? (uint64_t)tensor->sizes[dim] : 1;
    }
    tensor->strides = choice % 8 == 7 ? NULL : strides;
    if (choice >= UNUSUAL)
        tensor->offset = take_extent(from);
    if (choice >= RARE) {
        tensor->storage_bytes = take_extent(from);
        tensor->storage = from;
        tensor->flags = (uint8_t)(take(from) % 32);
        tensor->device.type = (uint8_t)(take(from) % 3);
    }
}

static tinfer_value take_tensor(source *from)
{
    const tinfer_tensor *last = from->last_tensor;
    tinfer_tensor *tensor = allocate(from, sizeof *tensor);
    int rank = (int)take_length(from, last ? (size_t)last->rank : 2);
    bool like_last = last && take(from) < 128;
    tinfer_dim *sizes = allocate(from, (size_t)rank * sizeof *sizes);

    for (int i = 0; i < rank; i++)
        sizes[i] = like_last && i < last->rank ? last->sizes[i] : take_extent(from);
    *tensor = (tinfer_tensor){.dtype = take_dtype(from), .rank = rank, .sizes = sizes};
    take_layout(from, tensor);
    from->last_tensor = tensor;
    return tinfer_tensor_value(tensor);
}

static tinfer_value take_string(source *from)
{
    static const char *const words[] = {
        "none", "sum",     "mean", "floor",   "tanh",    "constant", "reflect", "circular",
        "same", "valid",   "fro",  "nuc",     "reduced", "complete", "L",       "linear",
        "ij",   "ortho",   "left", "nearest", "amax",    "ij,jk",    "ii->i",   "...a,a...->...",
        "",     "{}\n\xff"};
    const char *word = words[take(from) % COUNT(words)];

    return tinfer_string(memcpy(allocate(from, strlen(word)), word, strlen(word)), strlen(word));
}

static bool begins(const char *type, const char *prefix)
{
    return !strncmp(type, prefix, strlen(prefix));
}

static tinfer_value take_item(source *from, const char *type)
{
    if (begins(type, "Tensor") || begins(type, "Storage"))
        return take_tensor(from);
    if (begins(type, "SymInt") && take(from) >= RARE)
        return tinfer_symint(take_dim(from, 1));
    if (begins(type, "int") || begins(type, "SymInt"))
        return tinfer_int(take_integer(from));
    if (begins(type, "float"))
        return tinfer_double(take_real(from));
    if (begins(type, "bool"))
        return tinfer_bool(take(from) % 2);
    if (begins(type, "str"))
        return take_string(from);
    if (begins(type, "ScalarType"))
        return tinfer_dtype_value(take_dtype(from));
    if (begins(type, "Device"))
        return tinfer_device_value((tinfer_device){(uint8_t)(take(from) / 100), 0});
    if (begins(type, "Layout"))
        return tinfer_layout_value((tinfer_layout)(take(from) / 200));
    if (begins(type, "MemoryFormat"))
        return tinfer_memory_format_value((tinfer_memory_format)(take(from) % 5));
    return begins(type, "Generator") ? tinfer_generator(from) : take_number(from);
}

static tinfer_value take_list(source *from, const char *type)
{
    const char *fixed_length = strchr(type, '[') + 1;
    size_t length = take_length(from, *fixed_length == ']' ? 2 : strtoul(fixed_length, NULL, 10));

    if (begins(type, "int") || (begins(type, "SymInt") && take(from) < RARE)) {
        int64_t *integers = allocate(from, length * sizeof *integers);

        for (size_t i = 0; i < length; i++)
            integers[i] = take_integer(from);
        return tinfer_int_list(integers, length);
    }

    tinfer_value *items = allocate(from, length * sizeof *items);
    for (size_t i = 0; i < length; i++)
        items[i] = take(from) < UNUSUAL ? take_item(from, type) : tinfer_none();
    return tinfer_list(items, length);
}

static tinfer_value take_argument(source *from, tinfer_parameter wanted)
{
    static const char *const any_type[] = {"Tensor", "Scalar", "str",     "ScalarType",
                                           "int[]",  "bool[]", "Tensor[]"};
    unsigned choice = take(from);
    const char *type = choice < RARE ? wanted.type : any_type[take(from) % COUNT(any_type)];

    if (choice < 96 && wanted.default_value)
        return *wanted.default_value;
    if (choice == UNUSUAL || (choice % 4 == 1 && wanted.flags & TINFER_PARAMETER_OPTIONAL))
        return tinfer_none();
    return strchr(type, '[') ? take_list(from, type) : take_item(from, type);
}

void check_arbitrary_call(tinfer_context *context, const tinfer_op *op, const uint8_t *data,
                          size_t size)
{
    static source from;
    size_t count = tinfer_op_argument_count(op);

    from.next = data;
    from.end = data + size;
    from.context = context;
    from.last_tensor = NULL;
    from.dtype = TINFER_F32;
    from.dtype = take_dtype(&from);
    tinfer_context_assume_kernels(context, take(&from) % 2);
    count -= count && take(&from) >= RARE;

    tinfer_value *args = allocate(&from, count * sizeof *args);
    for (size_t i = 0; i < count; i++)
        args[i] = take_argument(&from, tinfer_op_argument(op, i));
    check_call(context, op, args, count);
    while (from.block_count)
        free(from.blocks[--from.block_count]);
}
