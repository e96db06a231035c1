/* Prints how often libtinfer allocates while it answers the calls of some files. */
#include "ours.h"

#include <stdio.h>

static size_t allocations;

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *memory, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    allocations++;
    return __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    allocations++;
    return __real_calloc(count, bytes);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    allocations++;
    return __real_realloc(memory, bytes);
}

int main(int count, char **paths)
{
    size_t while_answering = 0;

    for (int i = 1; i < count; i++) {
        call_list calls = read_calls(new_context(), paths[i]);

        allocations = 0;
        for (size_t j = 0; j < calls.count; j++)
            status_of(NULL, calls.items[j]);
        while_answering += allocations;
    }
    return printf("%zu\n", while_answering) < 0;
}
