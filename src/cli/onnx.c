/* tinfer onnx */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/onnx_report.h"
#include "cli/replace.h"

static const char usage[] =
    "usage: tinfer onnx [OPTION...] MODEL\n"
    "Prints a line for each value of an ONNX model: its name, a tab and its type. MODEL may be -.\n"
    "\n"
    "  --dim NAME=SIZE    fix a named size of the model's inputs\n"
    "  --assume FACT      add what you know of those sizes: 'past >= 1', 'total == past + seq'\n"
    "  --input NAME=TYPE  give an input another type: 'x=f32[batch,3,224,224]'\n"
    "  --strict           take a stale declared type for a conflict, and do not replace it\n"
    "  --ignore-declared  drop the declared types first, but for those of the model's inputs\n"
    "  -o, --output FILE  also write the model to FILE, with its value_info filled in; with -, to\n"
    "                     standard output in place of the lines\n"
    "  --assumptions      add a line, '# assuming ...', for each thing that was assumed\n"
    "  --json             print one JSON object in place of the lines\n"
    "\n"
    "The first three may be repeated. Notes and a summary go to standard error.\n"
    "Exit status: 0, also when some operators are unknown; 1 for a conflict, after which FILE is\n"
    "not written; 2 for wrong usage, or a model that is unreadable, malformed or over a limit.\n";

typedef struct onnx_run {
    const char *path, *output_path;
    tinfer_onnx_options options;
    tinfer_binding *bindings;
    const char **assumptions;
    tinfer_onnx_input_type *inputs;
    bool shows_assumptions, prints_json;
    text_buffer file;
    onnx_report report;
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
    run->bindings[run->options.binding_count++] = (tinfer_binding){trimmed(argument), size};
    return EXIT_SUCCESS;
}

static int add_input(onnx_run *run, char *argument)
{
    char *equals = strrchr(argument, '=');

    if (!equals)
        return complain("--input takes NAME=TYPE, such as 'x=f32[batch,3]', not '%s'", argument);
    *equals = '\0';
    run->inputs[run->options.input_count++] =
        (tinfer_onnx_input_type){trimmed(argument), trimmed(equals + 1)};
    return EXIT_SUCCESS;
}

static int take_option(onnx_run *run, int option)
{
    if (option == 'd')
        return add_binding(run, optarg);
    if (option == 'i')
        return add_input(run, optarg);
    if (option == 'o')
        run->output_path = optarg;
    else if (option == 'A')
        run->assumptions[run->options.assumption_count++] = optarg;
    else if (option == 'a')
        run->shows_assumptions = true;
    else if (option == 'j')
        run->prints_json = true;
    else
        run->options.flags |= option == 's' ? TINFER_ONNX_STRICT : TINFER_ONNX_IGNORE_DECLARED;
    return EXIT_SUCCESS;
}

static bool writes_to_standard_output(const onnx_run *run)
{
    return run->output_path && strcmp(run->output_path, "-") == 0;
}

static int read_options(int argc, char **argv, onnx_run *run)
{
    static const struct option options[] = {{"dim", required_argument, NULL, 'd'},
                                            {"assume", required_argument, NULL, 'A'},
                                            {"input", required_argument, NULL, 'i'},
                                            {"strict", no_argument, NULL, 's'},
                                            {"ignore-declared", no_argument, NULL, 'g'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"assumptions", no_argument, NULL, 'a'},
                                            {"json", no_argument, NULL, 'j'},
                                            COMMON_OPTIONS};

    run->options.bindings = run->bindings = resize(NULL, (size_t)argc * sizeof *run->bindings);
    run->options.assumptions = run->assumptions = resize(NULL, (size_t)argc * sizeof(char *));
    run->options.inputs = run->inputs = resize(NULL, (size_t)argc * sizeof *run->inputs);
    for (int option; (option = next_option(argc, argv, options, usage)) != -1;)
        if (take_option(run, option) != EXIT_SUCCESS)
            return EXIT_TROUBLE;
    if (argc - optind != 1)
        return complain("onnx takes one model; --help tells the usage");
    if (run->prints_json && writes_to_standard_output(run))
        return complain("--json and '-o -' cannot both have standard output");
    run->path = argv[optind];
    return EXIT_SUCCESS;
}

/* It stops past protobuf's limit, for the library to refuse. */
static int read_model(onnx_run *run)
{
    FILE *file = strcmp(run->path, "-") ? fopen(run->path, "rb") : stdin;
    text_buffer *read = &run->file;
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

static int complain_of(onnx_report *report, const char *path, const tinfer_error *error)
{
    FORMAT_INTO(&report->text, tinfer_error_format, report->context, error);
    return complain("%s: %s", path, report->text.bytes);
}

static bool write_piece(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

static bool send_model(FILE *file, void *model)
{
    return tinfer_onnx_model_send(model, write_piece, file, NULL) == TINFER_OK;
}

/* Once its size is known, only the file can fail. */
static int write_model(onnx_run *run)
{
    tinfer_onnx_model *model = run->report.model;
    tinfer_error error;
    size_t size;

    if (tinfer_onnx_model_write(model, NULL, 0, &size, &error) != TINFER_BUFFER_TOO_SMALL)
        return complain_of(&run->report, run->output_path, &error);
    if (!writes_to_standard_output(run))
        return replace_file(run->output_path, send_model, model);
    send_model(stdout, model);
    return EXIT_SUCCESS;
}

/* The file comes before the listing, whose reader may well stop early. */
static int infer_model(onnx_run *run)
{
    onnx_report *report = &run->report;
    int exit_status = EXIT_SUCCESS;
    bool has_conflict = false;
    tinfer_error error;

    if (tinfer_context_create("cpu", &report->context, &error) != TINFER_OK ||
        tinfer_onnx_infer_with(report->context, run->file.bytes, run->file.length, &run->options,
                               &report->model, &error) != TINFER_OK ||
        tinfer_onnx_summarize(report->model, &report->summary, &error) != TINFER_OK)
        return complain_of(report, run->path, &error);
    for (size_t i = 0; i < tinfer_onnx_note_count(report->model); i++)
        has_conflict |= tinfer_onnx_note_get(report->model, i).status == TINFER_INVALID;
    if (run->output_path && !has_conflict)
        exit_status = write_model(run);
    if (run->prints_json)
        print_onnx_json(report);
    else if (!writes_to_standard_output(run))
        print_onnx_lines(report, run->shows_assumptions);
    print_onnx_remarks(report);
    return has_conflict ? EXIT_UNANSWERED : exit_status;
}

int run_onnx(int argc, char **argv)
{
    onnx_run run = {0};
    int exit_status = read_options(argc, argv, &run);

    if (exit_status == EXIT_SUCCESS)
        exit_status = read_model(&run);
    if (exit_status == EXIT_SUCCESS)
        exit_status = infer_model(&run);
    tinfer_onnx_model_free(run.report.model);
    tinfer_context_free(run.report.context);
    free(run.report.text.bytes);
    free(run.bindings);
    free(run.assumptions);
    free(run.inputs);
    free(run.file.bytes);
    return exit_status;
}
