/* What the compiler cannot know about how often code runs. */
#ifndef TINFER_RULES_KIT_HINTS_H
#define TINFER_RULES_KIT_HINTS_H

#include <stddef.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A loop over the indices below `count`, for a statement that may run in any order and more than
 * once. Up to four take no branch, since the end of a loop is mispredicted where ranks vary. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `statement` is no expression */
#define FOR_ANY_ORDER(index, count, statement)                                                     \
    do {                                                                                           \
        const ptrdiff_t last_index = (ptrdiff_t)(count)-1;                                         \
        ptrdiff_t index = last_index;                                                              \
                                                                                                   \
        if (UNLIKELY((size_t)last_index > 3)) {                                                    \
            for (; index >= 0; index--)                                                            \
                statement;                                                                         \
            break;                                                                                 \
        }                                                                                          \
        statement;                                                                                 \
        index = last_index >> 1;                                                                   \
        statement;                                                                                 \
        index = last_index & 2;                                                                    \
        statement;                                                                                 \
        index = 0;                                                                                 \
        statement;                                                                                 \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
