/* tinfer ops */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/setup.h"

static const char usage[] =
    "usage: tinfer ops [OPTION...] [PATTERN]\n"
    "Prints the schema and the rules of each overload whose name holds PATTERN. A pattern with\n"
    "wildcards, such as 'add_.*', must match the whole name, with or without its domain.\n"
    "ONNX's operators are listed in each version; 'onnx' matches them all.\n"
    "\n"
    "  --stats                count the overloads for each rule instead\n" SETUP_USAGE;

/* The operators that were asked for. */
typedef struct selection {
    const tinfer_context *context;
    const char *pattern;
} selection;

/* As torch.ops.aten.relu.default, with or without its first parts. */
static bool is_python_name(const tinfer_op *op, const char *pattern)
{
    const char *overload = tinfer_op_overload(op);
    char name[BUFSIZ], parts[BUFSIZ];

    snprintf(name, sizeof name, ".torch.ops.%s.%s.%s.", tinfer_op_domain(op), tinfer_op_name(op),
             *overload ? overload : "default");
    snprintf(parts, sizeof parts, ".%s.", pattern);
    return strchr(pattern, '.') && strstr(name, parts);
}

static bool matches(const tinfer_op *op, const char *pattern)
{
    const char *domain = tinfer_op_domain(op), *overload = tinfer_op_overload(op);
    char name[BUFSIZ];

    snprintf(name, sizeof name, "%s::%s%s%s", domain, tinfer_op_name(op), *overload ? "." : "",
             overload);

    const char *subject =
        strstr(pattern, "::") || strstr(pattern, "onnx") ? name : name + strlen(domain) + 2;
    return strpbrk(pattern, "*?[") ? fnmatch(pattern, subject, 0) == 0
                                   : strstr(subject, pattern) || is_python_name(op, pattern);
}

static const tinfer_op *next_match(const tinfer_op *op, selection wanted)
{
    do
        op = tinfer_op_next(wanted.context, op);
    while (op && !matches(op, wanted.pattern));
    return op ? tinfer_op_in(wanted.context, op) : NULL;
}

static void print_conditions(const tinfer_op *op)
{
    const char *text;
    tinfer_status status;

    for (size_t i = 0; (text = tinfer_op_condition(op, i, &status)); i++)
        printf("  %s %s\n",
               status == TINFER_INVALID     ? "rejects  invalid"
               : status == TINFER_NO_KERNEL ? "rejects  no-kernel"
                                            : "declines",
               text);
}

static void print_rule(const tinfer_op *op, const char *label, tinfer_rule_kind kind)
{
    if (*tinfer_op_rule(op, kind))
        printf("  %-8s %s\n", label, tinfer_op_rule(op, kind));
}

typedef tinfer_onnx_formal formal_reader(const tinfer_op *op, size_t index);

static bool comes_earlier(const tinfer_op *op, formal_reader *reader, size_t count,
                          const char *variable)
{
    for (size_t i = 0; i < count && reader(op, i).variable; i++)
        if (strcmp(reader(op, i).variable, variable) == 0)
            return true;
    return false;
}

static void print_onnx_facts(const tinfer_op *op)
{
    static const char *const tags[] = {"function", "context_dependent", "deprecated",
                                       "experimental", "onnxruntime"};
    tinfer_onnx_formal formal;

    for (size_t i = 0; (formal = tinfer_onnx_input(op, i)).variable; i++)
        if (strcmp(formal.variable, formal.types) != 0 &&
            !comes_earlier(op, tinfer_onnx_input, i, formal.variable))
            printf("  %-8s %s\n", formal.variable, formal.types);
    for (size_t i = 0; (formal = tinfer_onnx_output(op, i)).variable; i++)
        if (strcmp(formal.variable, formal.types) != 0 &&
            !comes_earlier(op, tinfer_onnx_input, SIZE_MAX, formal.variable) &&
            !comes_earlier(op, tinfer_onnx_output, i, formal.variable))
            printf("  %-8s %s\n", formal.variable, formal.types);
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++)
        if (tinfer_op_has_tag(op, tags[i]))
            printf("  %-8s %s\n", "tag", tags[i]);
}

static void list_ops(selection wanted)
{
    text_buffer schema = {0};

    for (const tinfer_op *op = NULL; (op = next_match(op, wanted));) {
        FORMAT_INTO(&schema, tinfer_op_format, op);
        puts(schema.bytes);
        if (tinfer_op_version(op))
            print_onnx_facts(op);
        print_rule(op, "dtype", TINFER_RULE_DTYPE);
        print_conditions(op);
        print_rule(op, "shape", TINFER_RULE_SHAPE);
        print_rule(op, "no rule", TINFER_RULE_MISSING);
    }
    free(schema.bytes);
}

static bool names_argument(const tinfer_op *op, const char *word, size_t length)
{
    for (size_t i = 0; i < tinfer_op_argument_count(op); i++) {
        const char *name = tinfer_op_argument(op, i).name;
        if (strlen(name) == length && memcmp(name, word, length) == 0)
            return true;
    }
    return false;
}

/* What overloads share when they share a rule: a shape rule's family, or a dtype rule with `_` for
 * each argument. The caller frees it. */
static char *general_form(const tinfer_op *op, tinfer_rule_kind kind)
{
    const char *rule = tinfer_op_rule(op, kind);
    const char *end = rule + strcspn(rule, kind == TINFER_RULE_SHAPE ? "(" : "");
    char *form = resize(NULL, 3 * (size_t)(end - rule) + 1), *out = form;

    while (rule < end) {
        size_t length = 0;
        while (isalnum((unsigned char)rule[length]) || rule[length] == '_')
            length++;
        if (*rule == '\n')
            out = stpcpy(out, " | ");
        else if (kind == TINFER_RULE_DTYPE && rule[length] != '(' &&
                 names_argument(op, rule, length))
            *out++ = '_';
        else
            out = stpncpy(out, rule, length ? length : 1);
        rule += length ? length : 1;
    }
    *out = '\0';
    return form;
}

typedef struct tally {
    char *form;
    size_t count;
} tally;

static int by_falling_count(const void *first, const void *second)
{
    const tally *left = first, *right = second;

    if (left->count != right->count)
        return left->count < right->count ? 1 : -1;
    return strcmp(left->form, right->form);
}

static void print_counts(selection wanted, const char *heading, tinfer_rule_kind kind)
{
    tally *tallies = NULL;
    size_t distinct = 0, total = 0;

    for (const tinfer_op *op = NULL; (op = next_match(op, wanted));) {
        if (!*tinfer_op_rule(op, kind) || tinfer_op_version(op))
            continue;

        char *form = general_form(op, kind);
        size_t i = 0;
        while (i < distinct && strcmp(tallies[i].form, form) != 0)
            i++;
        if (i == distinct) {
            tallies = resize(tallies, ++distinct * sizeof *tallies);
            tallies[i] = (tally){form, 0};
        } else {
            free(form);
        }
        tallies[i].count++;
        total++;
    }
    printf("\n%zu %s (%zu distinct)\n", total, heading, distinct);
    if (tallies)
        qsort(tallies, distinct, sizeof *tallies, by_falling_count);
    for (size_t i = 0; i < distinct; i++) {
        printf("%6zu  %s\n", tallies[i].count, tallies[i].form);
        free(tallies[i].form);
    }
    free(tallies);
}

static void print_stats(selection wanted)
{
    size_t total = 0, of_onnx = 0;

    for (const tinfer_op *op = NULL; (op = next_match(op, wanted));)
        ++*(tinfer_op_version(op) ? &of_onnx : &total);
    printf("%zu overloads\n", total);
    print_counts(wanted, "with a dtype rule", TINFER_RULE_DTYPE);
    print_counts(wanted, "with a shape rule", TINFER_RULE_SHAPE);
    print_counts(wanted, "with a reason for having no rule", TINFER_RULE_MISSING);
    if (of_onnx)
        printf("\n%zu schemas of ONNX besides\n", of_onnx);
}

int run_ops(int argc, char **argv)
{
    static const struct option options[] = {
        {"stats", no_argument, NULL, 's'}, SETUP_OPTIONS, COMMON_OPTIONS};
    void (*print)(selection) = list_ops;
    setup given = {0};

    for (int option; (option = next_option(argc, argv, options, usage)) != -1;)
        if (!take_setup_option(&given, option))
            print = print_stats;

    tinfer_context *context = make_context(&given);
    selection wanted = {context, optind < argc ? argv[optind] : ""};
    int status = EXIT_SUCCESS;

    if (!context)
        return EXIT_TROUBLE;
    if (argc - optind > 1) {
        status = complain("ops takes one pattern at most; quote its wildcards");
    } else if (next_match(NULL, wanted)) {
        print(wanted);
    } else {
        complain("no operator matches '%s'", wanted.pattern);
        status = EXIT_UNANSWERED;
    }
    tinfer_context_free(context);
    return status;
}
