#include "types/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

tinfer_status tinfer_error_set(tinfer_error *error, tinfer_status status, const char *format, ...)
{
    if (!error)
        return status;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    for (char *line_end = error->text; (line_end = strpbrk(line_end, "\r\n"));)
        *line_end = ' ';
    error->status = status;
    error->exception =
        status == TINFER_NO_KERNEL ? TINFER_NOT_IMPLEMENTED_ERROR : TINFER_RUNTIME_ERROR;
    error->op = NULL;
    error->pattern = NULL;
    return status;
}

tinfer_status out_of_memory(tinfer_error *error)
{
    return tinfer_error_set(error, TINFER_NO_MEMORY, "out of memory");
}

const char *tinfer_status_name(tinfer_status status)
{
    static const char names[][20] = {
        [TINFER_OK] = "ok",
        [TINFER_INVALID] = "invalid",
        [TINFER_NO_KERNEL] = "no kernel",
        [TINFER_DATA_DEPENDENT] = "data-dependent",
        [TINFER_NO_RULE] = "no rule",
        [TINFER_BUFFER_TOO_SMALL] = "buffer too small",
        [TINFER_OVER_LIMIT] = "over a limit",
        [TINFER_NO_MEMORY] = "out of memory",
        [TINFER_FAILED] = "failed",
        [TINFER_INTERRUPTED] = "interrupted",
    };

    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
