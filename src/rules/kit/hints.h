/* What the compiler cannot know about how often code runs. */
#ifndef TINFER_RULES_KIT_HINTS_H
#define TINFER_RULES_KIT_HINTS_H

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
