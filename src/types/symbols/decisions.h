/* A rule's questions on symbolic sizes: what validity needs, and choices between valid cases. These
 * heed the hints and all the facts together, and leave no contradiction that they can see. A
 * verdict stays open only where a dim is unknown, or past a limit. */
#ifndef TINFER_TYPES_SYMBOLS_DECISIONS_H
#define TINFER_TYPES_SYMBOLS_DECISIONS_H

#include "types/symbols/assumptions.h"

/* These two assume nothing, and may well stay open. */
verdict known_verdict(symbol_table *symbols, tinfer_assumption relation);
verdict hinted_verdict(symbol_table *symbols, tinfer_assumption relation);

/* Assumes it for this reason, unless it cannot hold or the hints break it. */
verdict impose(symbol_table *symbols, tinfer_assumption relation, tinfer_reason reason);

/* As that for what the caller gives, which is also stated as bounds on its symbols. */
verdict impose_given(symbol_table *symbols, tinfer_assumption relation);

/* These follow the hints, and else take sizes to differ and to be large. They record the choice. */
verdict choose_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict choose_less(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

/* As those, but without hints it takes the relation to hold. */
verdict choose_usual(symbol_table *symbols, tinfer_assumption relation);

/* A fresh symbol, whose bounds are listed. INT64_MAX is no upper bound. */
tinfer_dim bounded_symbol(symbol_table *symbols, tinfer_dim least, tinfer_dim most);

/* False, with nothing changed, if the bounds or the facts rule the value out. */
bool set_hint(symbol_table *symbols, expression *symbol, int64_t value);

#endif
