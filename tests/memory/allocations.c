#include "memory/allocations.h"

#include <string.h>

static size_t attempts, failing_attempt;
static long live_blocks;

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *memory, size_t bytes);
void __real_free(void *memory);

static bool may_allocate(void)
{
    return ++attempts != failing_attempt;
}

static void *counted(void *memory)
{
    live_blocks += memory != NULL;
    return memory;
}

void *__wrap_malloc(size_t bytes)
{
    return may_allocate() ? counted(__real_malloc(bytes)) : NULL;
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return may_allocate() ? counted(__real_calloc(count, bytes)) : NULL;
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    if (!memory)
        return __wrap_malloc(bytes);
    return may_allocate() ? __real_realloc(memory, bytes) : NULL;
}

char *__wrap_strdup(const char *string)
{
    char *copy = __wrap_malloc(strlen(string) + 1);

    return copy ? memcpy(copy, string, strlen(string) + 1) : NULL;
}

void __wrap_free(void *memory)
{
    live_blocks -= memory != NULL;
    __real_free(memory);
}

size_t allocations_so_far(void)
{
    return attempts;
}

void fail_each_allocation(tinfer_status (*scenario)(void))
{
    for (size_t failing = 1;; failing++) {
        long live_before = live_blocks;

        attempts = 0;
        failing_attempt = failing;

        tinfer_status status = scenario();
        bool failed = attempts >= failing;
        long leaked = live_blocks - live_before;

        failing_attempt = 0;
        if (leaked || status != (failed ? TINFER_NO_MEMORY : TINFER_OK))
            cr_assert_fail("with allocation %zu failing: %s, and %ld blocks leaked", failing,
                           tinfer_status_name(status), leaked);
        if (!failed) {
            cr_expect_gt(failing, 1, "the scenario allocates nothing");
            return;
        }
    }
}
