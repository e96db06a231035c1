#include "cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("tinfer: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return EXIT_TROUBLE;
}

int next_option(int argc, char **argv, const struct option *options, const char *usage)
{
    const char *letters = "h";

    for (const struct option *next = options; next->name; next++)
        letters = next->val == 'o' ? "ho:" : letters;

    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option == '?')
        exit(complain("--help tells the usage"));
    if (option == 'h')
        fputs(usage, stdout);
    else if (option == 'V')
        printf("tinfer %s (typing table of PyTorch %s)\n", tinfer_version(),
               tinfer_torch_version());
    else
        return option;
    exit(finish_output(EXIT_SUCCESS));
}

void *resize(void *memory, size_t bytes)
{
    void *resized = realloc(memory, bytes ? bytes : 1);

    if (!resized)
        exit(complain("out of memory"));
    return resized;
}

bool grow_to_fit(text_buffer *buffer)
{
    if (buffer->length < buffer->capacity)
        return false;
    buffer->capacity = buffer->length + buffer->length / 2 + BUFSIZ;
    buffer->bytes = resize(buffer->bytes, buffer->capacity);
    return true;
}

int finish_output(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %s", strerror(errno));
    return status;
}
