/* tinfer onnx */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <tinfer/onnx.h>

#include "cli/cli.h"
#include "cli/replace.h"

static const char usage[] =
    "usage: tinfer onnx [OPTION...] MODEL\n"
    "Prints a line for each value of an ONNX model: its name, a tab and its type. MODEL may be -.\n"
    "\n"
    "  --dim NAME=SIZE    fix a named size of the model's inputs; may be repeated\n"
    "  -o, --output FILE  also write the model to FILE, with its value_info filled in; with -, to\n"
    "                     standard output in place of the lines\n"
    "  --assumptions      add a line, '# assuming ...', for each thing that was assumed\n"
    "\n"
    "Exit status: 0, also when some operators are unknown; 1 for a conflict, after which FILE is\n"
    "not written; 2 for wrong usage, or a model that is unreadable, malformed or over a limit.\n";

typedef struct onnx_run {
    const char *path, *output_path;
    tinfer_binding *bindings;
    size_t binding_count;
    bool shows_assumptions;
    tinfer_context *context;
    tinfer_onnx_model *model;
    text_buffer text;
} onnx_run;

static char *trimmed(char *text)
{
    size_t length = strlen(text += strspn(text, " \t"));

    while (length && strchr(" \t\r", text[length - 1]))
        text[--length] = '\0';
    return text;
}

static int add_binding(onnx_run *run, char *argument)
{
    char *equals = strrchr(argument, '='), *end = NULL;
    int64_t size;

    errno = 0;
    size = equals ? strtoimax(equals + 1, &end, 10) : 0;
    if (!equals || end == equals + 1 || errno || *trimmed(end))
        return complain("--dim takes NAME=SIZE, such as batch=2, not '%s'", argument);
    *equals = '\0';
    run->bindings[run->binding_count++] = (tinfer_binding){trimmed(argument), size};
    return EXIT_SUCCESS;
}

static int read_options(int argc, char **argv, onnx_run *run)
{
    static const struct option options[] = {{"dim", required_argument, NULL, 'd'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"assumptions", no_argument, NULL, 'a'},
                                            COMMON_OPTIONS};

    for (int option; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'o')
            run->output_path = optarg;
        else if (option == 'a')
            run->shows_assumptions = true;
        else if (add_binding(run, optarg) != EXIT_SUCCESS)
            return EXIT_TROUBLE;
    }
    if (argc - optind != 1)
        return complain("onnx takes one model; --help tells the usage");
    run->path = argv[optind];
    return EXIT_SUCCESS;
}

/* It stops past protobuf's limit, for the library to refuse. */
static int read_model(onnx_run *run)
{
    FILE *file = strcmp(run->path, "-") ? fopen(run->path, "rb") : stdin;
    text_buffer *read = &run->text;
    struct stat facts;
    int failure;

    if (!file)
        return complain("cannot open %s: %s", run->path, strerror(errno));
    if (fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode)) {
        if (facts.st_size > INT32_MAX) {
            fclose(file);
            return complain("%s is over protobuf's limit of 2 GiB", run->path);
        }
        read->bytes = resize(NULL, read->capacity = (size_t)facts.st_size + 1);
    }
    while (!feof(file) && !ferror(file) && read->length <= INT32_MAX) {
        grow_to_fit(read);
        read->length += fread(read->bytes + read->length, 1, read->capacity - read->length, file);
    }
    failure = ferror(file) ? errno : 0;
    fclose(file);
    return failure ? complain("cannot read %s: %s", run->path, strerror(failure)) : EXIT_SUCCESS;
}

static void print_formatted(onnx_run *run, tinfer_value value)
{
    FORMAT_INTO(&run->text, tinfer_value_format, run->context, value);
    fwrite(run->text.bytes, 1, run->text.length, stdout);
}

/* Without the contents that some tensors have. */
static void print_type(onnx_run *run, tinfer_value type)
{
    tinfer_tensor bare;

    if (type.tag == TINFER_LIST || type.tag == TINFER_TUPLE) {
        putchar(type.tag == TINFER_LIST ? '[' : '(');
        for (uint32_t i = 0; i < type.length; i++) {
            fputs(i ? ", " : "", stdout);
            print_type(run, type.as.items[i]);
        }
        putchar(type.tag == TINFER_LIST ? ']' : ')');
        return;
    }
    if (type.tag == TINFER_TENSOR) {
        bare = *type.as.tensor;
        bare.contents = NULL;
        type.as.tensor = &bare;
    }
    print_formatted(run, type);
}

/* One that would break the line, or pass for a quoted one, is quoted. */
static void print_name(onnx_run *run, tinfer_value name)
{
    bool is_plain = *name.as.string != '"';

    for (uint32_t i = 0; i < name.length; i++)
        is_plain &= (unsigned char)name.as.string[i] >= ' ';
    if (is_plain)
        fwrite(name.as.string, 1, name.length, stdout);
    else
        print_formatted(run, name);
}

static void print_findings(onnx_run *run)
{
    for (size_t i = 0; i < tinfer_onnx_value_count(run->model); i++) {
        tinfer_onnx_value value = tinfer_onnx_value_get(run->model, i);

        print_name(run, value.name);
        putchar('\t');
        print_type(run, value.type);
        putchar('\n');
    }
    for (size_t i = 0; run->shows_assumptions && i < tinfer_assumption_count(run->context); i++) {
        FORMAT_INTO(&run->text, tinfer_assumption_format, run->context,
                    tinfer_assumption_get(run->context, i));
        printf("# assuming %s\n", run->text.bytes);
    }
}

static void print_notes(const onnx_run *run)
{
    for (size_t i = 0; i < tinfer_onnx_note_count(run->model); i++) {
        tinfer_onnx_note note = tinfer_onnx_note_get(run->model, i);

        complain("%s: %s", note.status == TINFER_INVALID ? "error" : "warning", note.text);
    }
}

static int complain_of(onnx_run *run, const char *path, const tinfer_error *error)
{
    FORMAT_INTO(&run->text, tinfer_error_format, run->context, error);
    return complain("%s: %s", path, run->text.bytes);
}

static bool writes_to_standard_output(const onnx_run *run)
{
    return run->output_path && strcmp(run->output_path, "-") == 0;
}

/* The model's own bytes are done with, and their buffer is nearly large enough. */
static int write_model(onnx_run *run)
{
    text_buffer *written = &run->text;
    tinfer_error error;
    tinfer_status status;

    do
        status = tinfer_onnx_model_write(run->model, written->bytes, written->capacity,
                                         &written->length, &error);
    while (status == TINFER_BUFFER_TOO_SMALL && grow_to_fit(written));
    if (status != TINFER_OK)
        return complain_of(run, run->output_path, &error);
    if (!writes_to_standard_output(run))
        return replace_file(run->output_path, written->bytes, written->length);
    fwrite(written->bytes, 1, written->length, stdout);
    return EXIT_SUCCESS;
}

/* The file comes before the listing, whose reader may well stop early. */
static int infer_model(onnx_run *run)
{
    int exit_status = EXIT_SUCCESS;
    bool has_conflict = false;
    tinfer_error error;

    if (tinfer_context_create("cpu", &run->context, &error) != TINFER_OK ||
        tinfer_onnx_infer(run->context, run->text.bytes, run->text.length, run->bindings,
                          run->binding_count, &run->model, &error) != TINFER_OK)
        return complain_of(run, run->path, &error);
    for (size_t i = 0; i < tinfer_onnx_note_count(run->model); i++)
        has_conflict |= tinfer_onnx_note_get(run->model, i).status == TINFER_INVALID;
    if (run->output_path && !has_conflict)
        exit_status = write_model(run);
    if (!writes_to_standard_output(run))
        print_findings(run);
    print_notes(run);
    return has_conflict ? EXIT_UNANSWERED : exit_status;
}

int run_onnx(int argc, char **argv)
{
    onnx_run run = {.bindings = resize(NULL, (size_t)argc * sizeof *run.bindings)};
    int exit_status = read_options(argc, argv, &run);

    if (exit_status == EXIT_SUCCESS)
        exit_status = read_model(&run);
    if (exit_status == EXIT_SUCCESS)
        exit_status = infer_model(&run);
    tinfer_onnx_model_free(run.model);
    tinfer_context_free(run.context);
    free(run.bindings);
    free(run.text.bytes);
    return exit_status;
}
