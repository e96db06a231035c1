/* The options from which `infer` and `ops` make their context. */
#ifndef TINFER_CLI_SETUP_H
#define TINFER_CLI_SETUP_H

#include "cli/cli.h"

#define SETUP_USAGE                                                                                \
    "  --target TARGET        DEVICE[-RELEASE][,SETTING=VALUE...], such as cpu-2.12 or\n"          \
    "                         cpu,threads=4,isa=avx2; what is left out is this machine's\n"        \
    "  --register FILE        add the custom operators of FILE; may be repeated\n"

/* clang-format off */
#define SETUP_OPTIONS {"target", required_argument, NULL, 'T'}, {"register", required_argument, NULL, 'R'}
/* clang-format on */

/* Start with zeros. */
typedef struct setup {
    const char *target;
    const char **paths;
    size_t path_count;
} setup;

/* Whether the option was one of SETUP_OPTIONS. */
bool take_setup_option(setup *given, int option);

/* Uses `given` up. Null after a complaint. */
tinfer_context *make_context(setup *given);

#endif
