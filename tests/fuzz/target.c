/* The spelling of a target: what is read is written, and reads back the same. */
#include "fuzz/checks.h"

#include <stdlib.h>
#include <string.h>

static void check_reads_back(const tinfer_context *context)
{
    char spelling[512], again[sizeof spelling], caveat[512];
    tinfer_context *twin = NULL;

    CHECK(tinfer_target_format(context, spelling, sizeof spelling) < sizeof spelling);
    CHECK(tinfer_context_create(spelling, &twin, NULL) == TINFER_OK);
    tinfer_target_format(twin, again, sizeof again);
    CHECK(!strcmp(spelling, again));
    tinfer_target_caveat_format(context, caveat, sizeof caveat);
    CHECK(!strchr(caveat, '\n'));
    tinfer_context_free(twin);
}

/* Its answer depends on most of the settings. */
static void check_convolution(tinfer_context *context)
{
    static const char call[] = "conv3d(bf16[2,8,4,6,6][1152,1,288,48,8], bf16[16,8,1,1,1])";
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;

    if (tinfer_call_parse(context, call, strlen(call), &op, &args, NULL) == TINFER_OK)
        check_call(context, op, args->as.items, args->length);
    tinfer_value_free(args);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *spelling = strndup((const char *)data, size);
    tinfer_context *context = NULL;
    tinfer_error error;

    if (tinfer_context_create(spelling, &context, &error) == TINFER_OK) {
        check_reads_back(context);
        check_convolution(context);
    } else {
        check_error(NULL, &error);
    }
    tinfer_context_free(context);
    free(spelling);
    return 0;
}
