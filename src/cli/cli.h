/* What the subcommands share. The command calls only the library's public functions. */
#ifndef TINFER_CLI_CLI_H
#define TINFER_CLI_CLI_H

#include <getopt.h>

#include <tinfer/tinfer.h>

enum { EXIT_UNANSWERED = 1, EXIT_TROUBLE = 2 };

/* Each gets the arguments from its own name on, and gives the exit status. */
int run_infer(int argc, char **argv);
int run_ops(int argc, char **argv);
int run_dtype(int argc, char **argv);
int run_onnx(int argc, char **argv);

/* Prints a line on standard error, and gives EXIT_TROUBLE. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* getopt_long over options that end with COMMON_OPTIONS. It exits after --help, which prints
 * `usage`, after --version, and after a wrong option. An option 'o' is also -o. */
int next_option(int argc, char **argv, const struct option *options, const char *usage);

/* clang-format off */
#define COMMON_OPTIONS {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}
/* clang-format on */

/* realloc, which ends the command with a message when memory runs out. */
void *resize(void *memory, size_t bytes);

typedef struct text_buffer {
    char *bytes;
    size_t length, capacity;
} text_buffer;

/* Whether the buffer had to grow for its `length`. */
bool grow_to_fit(text_buffer *buffer);

/* Calls one of the library's `_format` functions, again if the buffer was too small. */
#define FORMAT_INTO(buffer, function, ...)                                                         \
    do {                                                                                           \
        (buffer)->length = function(__VA_ARGS__, (buffer)->bytes, (buffer)->capacity);             \
    } while (grow_to_fit(buffer))

/* Gives `status`, unless standard output could not be written. */
int finish_output(int status);

#endif
