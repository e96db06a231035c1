/* tinfer infer */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/answer.h"
#include "cli/lines.h"
#include "cli/premises.h"
#include "cli/setup.h"

static const char usage[] =
    "usage: tinfer infer [OPTION...] [CALL...]\n"
    "Prints a line for each call, such as 'add.Tensor(i32[2,3], f32[3], alpha=2)': its result,\n"
    "'error: ...' or 'no rule: ...'. Calls come from the arguments, else from the file, else from\n"
    "standard input.\n"
    "\n"
    "  --file FILE            read a call from each line of FILE\n" SETUP_USAGE
    "  --rules-only           never ask libtorch's meta device\n"
    "  --dtype-only           print dtypes alone, and check no shapes\n"
    "  --default-dtype DTYPE  as torch.set_default_dtype: f16, bf16, f32 or f64\n"
    "  --hint NAME=SIZE       choose between valid cases as for this size; may be repeated\n"
    "  --assume RELATION      take 'seq <= 512' or the like as given; may be repeated\n"
    "  --keep-symbols         let each call build on the assumptions of those before it, and\n"
    "                         give names to the sizes that depend on contents\n"
    "  --explain              add which rules answered, or that the fallback did\n"
    "  --json                 print each answer as a JSON object\n"
    "\n"
    "Exit status: 0 when every call got a result, 1 when one did not, 2 for wrong usage or an\n"
    "unreadable file.\n";

typedef struct infer_run {
    session session;
    setup setup;
    premises premises;
    void (*print)(session *s);
    const char *path;
    int exit_status;
} infer_run;

static bool holds_no_call(const char *line, size_t length)
{
    static const char byte_order_mark[3] = {'\xef', '\xbb', '\xbf'};
    size_t i = 0;

    if (length >= sizeof byte_order_mark && !memcmp(line, byte_order_mark, sizeof byte_order_mark))
        i = sizeof byte_order_mark;
    while (i < length && isspace((unsigned char)line[i]))
        i++;
    return i == length || line[i] == '#';
}

static void answer_line(infer_run *run, const char *line, size_t length)
{
    if (holds_no_call(line, length))
        return;
    answer_call(&run->session, line, length);
    run->print(&run->session);
    if (!has_result(&run->session))
        run->exit_status = EXIT_UNANSWERED;
    finish_call(&run->session);
}

static void answer_file(infer_run *run)
{
    bool named = strcmp(run->path, "-") != 0;
    line_reader reader = {.descriptor = named ? open(run->path, O_RDONLY) : STDIN_FILENO};
    const char *line = NULL;
    size_t length = 0;

    if (reader.descriptor < 0) {
        run->exit_status = complain("cannot open %s: %s", run->path, strerror(errno));
        return;
    }
    while (next_line(&reader, &line, &length))
        answer_line(run, line, length);
    if (reader.failure)
        run->exit_status = complain("cannot read %s: %s", named ? run->path : "standard input",
                                    strerror(reader.failure));
    free(reader.held.bytes);
    if (named)
        close(reader.descriptor);
}

/* Gives the name of the default dtype. */
static const char *read_options(int argc, char **argv, infer_run *run)
{
    static const struct option options[] = {{"file", required_argument, NULL, 'f'},
                                            {"rules-only", no_argument, NULL, 'r'},
                                            {"dtype-only", no_argument, NULL, 't'},
                                            {"default-dtype", required_argument, NULL, 'd'},
                                            {"hint", required_argument, NULL, 'H'},
                                            {"assume", required_argument, NULL, 'a'},
                                            {"keep-symbols", no_argument, NULL, 'k'},
                                            {"explain", no_argument, NULL, 'e'},
                                            {"json", no_argument, NULL, 'j'},
                                            SETUP_OPTIONS,
                                            COMMON_OPTIONS};
    const char *default_dtype = "f32";

    for (int option; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (take_setup_option(&run->setup, option))
            continue;
        if (option == 'f')
            run->path = optarg;
        else if (option == 'r')
            run->session.may_load_fallback = false;
        else if (option == 't')
            run->session.dtypes_only = true;
        else if (option == 'd')
            default_dtype = optarg;
        else if (option == 'H')
            add_text(&run->premises.hints, optarg);
        else if (option == 'a')
            add_text(&run->premises.assumptions, optarg);
        else if (option == 'k')
            run->session.keeps_symbols = true;
        else if (option == 'e')
            run->session.explain = true;
        else
            run->print = print_answer_as_json;
    }
    return default_dtype;
}

/* False after a complaint. */
static bool configure(infer_run *run, const char *default_dtype)
{
    session *s = &run->session;

    if (tinfer_context_set_default_dtype(s->context, tinfer_dtype_parse(default_dtype)) !=
        TINFER_OK) {
        complain("the default dtype must be f16, bf16, f32 or f64, not '%s'", default_dtype);
        return false;
    }
    if (!apply_premises(&run->premises, s->context))
        return false;
    tinfer_context_name_unknown_sizes(s->context, s->keeps_symbols);
    s->start = tinfer_symbols_mark(s->context);
    return true;
}

int run_infer(int argc, char **argv)
{
    static char output_buffer[1 << 16];
    infer_run run = {.session.may_load_fallback = HAS_FALLBACK, .print = print_answer, .path = "-"};
    const char *default_dtype = read_options(argc, argv, &run);
    session *s = &run.session;

    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    s->context = make_context(&run.setup);
    if (!s->context || !configure(&run, default_dtype))
        run.exit_status = EXIT_TROUBLE;
    else if (optind == argc)
        answer_file(&run);
    else
        for (int i = optind; i < argc; i++)
            answer_line(&run, argv[i], strlen(argv[i]));
    free_premises(&run.premises);
    tinfer_context_free(s->context);
    free(s->memory);
    free(s->text.bytes);
    return run.exit_status;
}
