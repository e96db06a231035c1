/* Targets as text: DEVICE[-RELEASE][,SETTING=VALUE...]. */
#ifndef TINFER_RULES_TARGETS_TARGET_TEXT_H
#define TINFER_RULES_TARGETS_TARGET_TEXT_H

#include "rules/targets/target.h"
#include "types/text.h"

/* Changes those parts of `read` that `spelling` names. */
tinfer_status read_target(const char *spelling, target *read, tinfer_error *error);

void write_target(text *out, const target *written);

/* Nothing, unless the release has no table of its own. */
void write_target_caveat(text *out, const target *written);

#endif
