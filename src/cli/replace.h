#ifndef TINFER_CLI_REPLACE_H
#define TINFER_CLI_REPLACE_H

#include <stdbool.h>
#include <stdio.h>

/* False, with errno set, after a failure. */
typedef bool file_writer(FILE *file, void *source);

/* Gives the exit status. After a failure, a file that was there is as it was. A link is followed,
 * and a device or a pipe is simply written to. */
int replace_file(const char *path, file_writer *writer, void *source);

#endif
