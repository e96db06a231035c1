#ifndef TINFER_CLI_REPLACE_H
#define TINFER_CLI_REPLACE_H

#include <stddef.h>

/* Gives the exit status. After a failure, a file that was there is as it was. A link is followed,
 * and a device or a pipe is simply written to. */
int replace_file(const char *path, const void *bytes, size_t size);

#endif
