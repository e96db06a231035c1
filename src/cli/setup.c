#include "cli/setup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "types/limits.h"

bool take_setup_option(setup *given, int option)
{
    if (option == 'T') {
        given->target = optarg;
    } else if (option == 'R') {
        given->paths = resize(given->paths, ++given->path_count * sizeof *given->paths);
        given->paths[given->path_count - 1] = optarg;
    }
    return option == 'T' || option == 'R';
}

static void report(const char *subject, const tinfer_error *error)
{
    text_buffer message = {0};

    FORMAT_INTO(&message, tinfer_error_format, NULL, error);
    complain("%s: %s", subject, message.bytes);
    free(message.bytes);
}

static bool register_file(tinfer_context *context, const char *path)
{
    FILE *file = fopen(path, "rb");
    tinfer_error error;

    if (!file) {
        complain("cannot open %s: %s", path, strerror(errno));
        return false;
    }

    /* One byte past the limit is enough for the library to refuse. */
    char *text = resize(NULL, MAX_LINE_BYTES + 1);
    size_t length = fread(text, 1, MAX_LINE_BYTES + 1, file);
    tinfer_status status = ferror(file)
                               ? tinfer_error_set(&error, TINFER_FAILED, "%s", strerror(errno))
                               : tinfer_context_register_all(context, text, length, &error);

    if (status != TINFER_OK)
        report(path, &error);
    free(text);
    fclose(file);
    return status == TINFER_OK;
}

static void tell_caveat(const tinfer_context *context)
{
    text_buffer caveat = {0};

    FORMAT_INTO(&caveat, tinfer_target_caveat_format, context);
    if (caveat.length)
        complain("%s", caveat.bytes);
    free(caveat.bytes);
}

tinfer_context *make_context(setup *given)
{
    tinfer_context *context = NULL;
    tinfer_error error;

    if (tinfer_context_create(given->target, &context, &error) == TINFER_OK)
        tell_caveat(context);
    else
        report("--target", &error);
    for (size_t i = 0; context && i < given->path_count; i++) {
        if (!register_file(context, given->paths[i])) {
            tinfer_context_free(context);
            context = NULL;
        }
    }
    free(given->paths);
    return context;
}
