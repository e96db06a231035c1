/* What the options of `infer` tell of symbolic sizes. */
#ifndef TINFER_CLI_PREMISES_H
#define TINFER_CLI_PREMISES_H

#include "cli/cli.h"

typedef struct texts {
    const char **items;
    size_t count;
} texts;

/* Start with zeros. */
typedef struct premises {
    texts hints, assumptions;
} premises;

void add_text(texts *list, const char *text);

/* False after a complaint. */
bool apply_premises(const premises *given, tinfer_context *context);

void free_premises(premises *given);

#endif
