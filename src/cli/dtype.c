/* tinfer dtype */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static const char usage[] =
    "usage: tinfer dtype [NAME]\n"
    "Prints the table of dtypes, or all that is known of one. NAME is any usual name: f32,\n"
    "torch.float32, Float, FLOAT. A dash stands for what a dtype lacks.\n";

/* In the order of their enumerations. */
static const char *const namings[] = {"notation", "torch",      "jit scalar", "jit torch",
                                      "onnx",     "onnx short", "numpy"};
static const char *const classes[] = {"floating", "integer",   "complex",        "signed",
                                      "string",   "quantized", "onnx-compatible"};
static const char *const properties[] = {
    "bits", "item size", "stored bytes", "exponent bits", "mantissa bits", "eps",
    "tiny", "min",       "max",          "precision",     "resolution"};

typedef struct cell {
    char text[32];
} cell;

static const char *name_in(tinfer_dtype dtype, int naming)
{
    const char *name = tinfer_dtype_name(dtype, (tinfer_naming)naming);

    return name ? name : "-";
}

static cell number_cell(bool known, double number)
{
    cell spelling = {"-"};

    if (known && number > -1e9 && number < 1e9 && number == (int)number)
        tinfer_value_format(NULL, tinfer_int((int)number), spelling.text, sizeof spelling.text);
    else if (known)
        tinfer_value_format(NULL, tinfer_double(number), spelling.text, sizeof spelling.text);
    return spelling;
}

static cell property_cell(tinfer_dtype dtype, int property)
{
    int64_t min = 0;
    uint64_t max = 0;
    double number = 0;
    bool known = tinfer_dtype_get(dtype, (tinfer_dtype_property)property, &number) == TINFER_OK;
    bool exact = tinfer_dtype_integer_range(dtype, &min, &max) == TINFER_OK;
    cell spelling = number_cell(known, number);

    if (exact && property == TINFER_PROPERTY_MIN)
        snprintf(spelling.text, sizeof spelling.text, "%" PRId64, min);
    if (exact && property == TINFER_PROPERTY_MAX)
        snprintf(spelling.text, sizeof spelling.text, "%" PRIu64, max);
    return spelling;
}

static void print_classes(tinfer_dtype dtype)
{
    bool any = false;

    for (int i = 0; i < COUNT(classes); i++) {
        if (tinfer_dtype_is(dtype, (tinfer_dtype_class)i)) {
            printf("%s%s", any ? " " : "", classes[i]);
            any = true;
        }
    }
    puts(any ? "" : "-");
}

static void print_dtype(tinfer_dtype dtype)
{
    int torch_number = tinfer_dtype_to_torch(dtype), onnx_number = tinfer_dtype_to_onnx(dtype);

    for (int i = 0; i < COUNT(namings); i++)
        printf("%-15s%s\n", namings[i], name_in(dtype, i));
    printf("%-15s%s\n", "torch number", number_cell(torch_number >= 0, torch_number).text);
    printf("%-15s%s\n", "onnx number", number_cell(onnx_number > 0, onnx_number).text);
    for (int i = 0; i < COUNT(properties); i++)
        printf("%-15s%s\n", properties[i], property_cell(dtype, i).text);
    printf("%-15s", "classes");
    print_classes(dtype);
}

static void print_table(void)
{
    static const char columns[] = "%-12s%-18s%-16s%-16s%-6s";

    printf(columns, "notation", "torch", "jit scalar", "onnx", "bits");
    puts("classes");
    for (int dtype = 1; dtype < tinfer_dtype_count(); dtype++) {
        printf(columns, name_in(dtype, TINFER_NAME_NOTATION), name_in(dtype, TINFER_NAME_TORCH),
               name_in(dtype, TINFER_NAME_JIT_SCALAR), name_in(dtype, TINFER_NAME_ONNX),
               property_cell(dtype, TINFER_PROPERTY_BITS).text);
        print_classes(dtype);
    }
}

int run_dtype(int argc, char **argv)
{
    static const struct option options[] = {COMMON_OPTIONS};

    next_option(argc, argv, options, usage);
    if (argc - optind > 1)
        return complain("dtype takes one name at most");
    if (optind == argc) {
        print_table();
        return EXIT_SUCCESS;
    }

    tinfer_dtype dtype = tinfer_dtype_parse(argv[optind]);
    if (!dtype) {
        complain("'%s' is not a dtype; `tinfer dtype` lists them", argv[optind]);
        return EXIT_UNANSWERED;
    }
    print_dtype(dtype);
    return EXIT_SUCCESS;
}
