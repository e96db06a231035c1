#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

static const char usage[] =
    "usage: tinfer COMMAND [OPTION...] [ARGUMENT...]\n"
    "Tells what a tensor operator would return, without running it.\n"
    "\n"
    "  infer [CALL...]  the result of each call: tinfer infer 'add(i32[2,3], f32[3])'\n"
    "  ops [PATTERN]    the schemas of operators, and their rules\n"
    "  onnx MODEL       the type of each value of an ONNX model\n"
    "  dtype [NAME]     the table of dtypes, or all about one\n"
    "\n"
    "  --help           this text; after a command, its options\n"
    "  --version        the versions of tinfer and of its typing table\n";

#if !HAS_ONNX
int run_onnx(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    return complain("this tinfer was built without libtinfer-onnx");
}
#endif

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"infer", run_infer},
    {"ops", run_ops},
    {"dtype", run_dtype},
    {"onnx", run_onnx},
};

int main(int argc, char **argv)
{
    static const struct option options[] = {COMMON_OPTIONS};

    for (size_t i = 0; argc > 1 && i < sizeof commands / sizeof *commands; i++)
        if (strcmp(argv[1], commands[i].name) == 0) {
            argv[1] = "tinfer"; /* getopt begins its messages with this */
            return finish_output(commands[i].run(argc - 1, argv + 1));
        }
    if (argc > 1 && argv[1][0] != '-')
        complain("there is no command '%s'", argv[1]);
    else
        next_option(argc, argv, options, usage);
    fputs(usage, stderr);
    return EXIT_TROUBLE;
}
