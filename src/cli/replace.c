/* Writing a file whole, or not at all. */
#define _XOPEN_SOURCE 700 /* NOLINT: for realpath */

#include "cli/replace.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

/* These give errno, or 0. */
static int write_and_close(FILE *file, file_writer *writer, void *source)
{
    int failure = file && writer(file, source) ? 0 : errno;

    return file && fclose(file) != 0 && !failure ? errno : failure;
}

/* Signals wait, so that none leaves the temporary file behind. */
static int write_beside(const char *path, mode_t mode, file_writer *writer, void *source)
{
    static const char suffix[] = ".XXXXXX";
    char *temporary = resize(NULL, strlen(path) + sizeof suffix);
    sigset_t all, before;
    int descriptor, failure;

    memcpy(stpcpy(temporary, path), suffix, sizeof suffix);
    signal(SIGXFSZ, SIG_IGN);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    descriptor = mkstemp(temporary);
    failure = descriptor < 0 ? errno : write_and_close(fdopen(descriptor, "wb"), writer, source);
    if (!failure && (chmod(temporary, mode) != 0 || rename(temporary, path) != 0))
        failure = errno;
    if (failure && descriptor >= 0)
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &before, NULL);
    free(temporary);
    return failure;
}

int replace_file(const char *path, file_writer *writer, void *source)
{
    char *target = realpath(path, NULL);
    mode_t mask = umask(0);
    struct stat facts;
    int failure;

    umask(mask);
    if (stat(path, &facts) != 0)
        failure = write_beside(path, 0666 & ~mask, writer, source);
    else if (target && S_ISREG(facts.st_mode))
        failure = write_beside(target, facts.st_mode & 0777, writer, source);
    else
        failure = write_and_close(fopen(path, "wb"), writer, source);
    free(target);
    return failure ? complain("cannot write %s: %s", path, strerror(failure)) : EXIT_SUCCESS;
}
