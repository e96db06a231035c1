#include "types/symbols/table.h"

#include "types/status.h"
#include "types/text.h"

#include <stddef.h>

enum { MAX_WRITTEN_LEAVES = 16 * MAX_EXPRESSION_LEAVES, QUESTIONS_WITHOUT_MEMOS = 16 };

typedef struct key {
    int64_t kind;
    union {
        term terms[MAX_TERMS];
        tinfer_dim operands[2];
        char name[MAX_NAME_BYTES + 1];
    };
} key;

symbol_table *symbols_open(symbol_table **place)
{
    if (!*place)
        *place = calloc(1, sizeof **place);
    return *place;
}

void symbols_free(symbol_table *symbols)
{
    if (!symbols)
        return;
    HASH_CLEAR(hh, symbols->by_key);
    for (size_t i = 0; i < symbols->count; i++)
        free(symbols->expressions[i]);
    free(symbols->expressions);
    free(symbols->facts);
    free(symbols->listed);
    free(symbols->uses);
    free(symbols->memos);
    free(symbols);
}

void keep_expressions(symbol_table *symbols, size_t count)
{
    if (symbols->count > count) {
        free(symbols->memos);
        symbols->memos = NULL;
        symbols->question_count = 0;
    }
    while (symbols->count > count && symbols->by_key) {
        expression *last = symbols->expressions[--symbols->count];

        symbols->bytes -= sizeof *last + last->hh.keylen - sizeof last->kind;
        HASH_DEL(symbols->by_key, last);
        free(last);
    }
}

tinfer_status take_trouble(symbol_table *symbols, tinfer_error *error)
{
    tinfer_status trouble = symbols->trouble;

    symbols->trouble = TINFER_OK;
    if (trouble == TINFER_OVER_LIMIT)
        return tinfer_error_set(error, trouble,
                                "the context's symbolic sizes are over the limit of %d MiB",
                                MAX_SYMBOL_BYTES >> 20);
    return trouble ? out_of_memory(error) : TINFER_OK;
}

bool grow_array(symbol_table *symbols, void *array, size_t item_bytes, size_t count,
                size_t *capacity)
{
    size_t wanted = count ? 2 * count : 64;
    void *items;

    if (count < *capacity)
        return true;
    memcpy(&items, array, sizeof items);
    items = realloc(items, wanted * item_bytes);
    if (!items) {
        symbols->trouble = TINFER_NO_MEMORY;
        return false;
    }
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}

static expression *find(const symbol_table *symbols, const key *sought, size_t body_bytes)
{
    expression *found;

    HASH_FIND(hh, symbols->by_key, sought, sizeof sought->kind + body_bytes, found);
    return found;
}

static expression *add(symbol_table *symbols, const key *added, size_t body_bytes)
{
    size_t bytes = sizeof(expression) + body_bytes;
    expression *made;

    if (symbols->bytes + bytes > MAX_SYMBOL_BYTES) {
        symbols->trouble = TINFER_OVER_LIMIT;
        return NULL;
    }
    if (symbols->is_closed || !grow_array(symbols, &symbols->expressions, sizeof(expression *),
                                          symbols->count, &symbols->capacity))
        return NULL;
    made = malloc(bytes);
    if (made) {
        *made = (expression){.number = (atom)symbols->count + 1,
                             .weight = 1,
                             .written_weight = 1,
                             .period = 1,
                             .equal = TINFER_DIM_UNKNOWN,
                             .hint = TINFER_DIM_UNKNOWN,
                             .solution = TINFER_DIM_UNKNOWN,
                             .declared = ANY_INTEGER,
                             .assumed = ANY_INTEGER,
                             .generation = UINT64_MAX,
                             .kind = added->kind};
        memcpy(made->body, added->terms, body_bytes);
        HASH_ADD_KEYPTR(hh, symbols->by_key, (char *)made + offsetof(expression, kind),
                        sizeof made->kind + body_bytes, made);
    }
    if (!made || !made->hh.tbl) {
        free(made);
        symbols->trouble = TINFER_NO_MEMORY;
        return NULL;
    }
    symbols->bytes += bytes;
    return symbols->expressions[symbols->count++] = made;
}

typedef struct measure {
    int weight, written_weight, depth;
    const char *first_name;
} measure;

static void measure_part(const symbol_table *symbols, tinfer_dim dim, measure *whole)
{
    const expression *part = expression_of(symbols, dim);

    whole->weight += part ? part->weight : 1;
    whole->written_weight += part ? part->written_weight : 1;
    if (part && part->depth > whole->depth)
        whole->depth = part->depth;
    if (part && (!whole->first_name || strcmp(part->first_name, whole->first_name) < 0))
        whole->first_name = part->first_name;
}

static tinfer_dim intern(symbol_table *symbols, const key *sought, size_t body_bytes, measure size)
{
    expression *found = find(symbols, sought, body_bytes);

    if (!found && size.weight <= MAX_EXPRESSION_LEAVES && size.depth <= MAX_NESTING &&
        size.written_weight <= MAX_WRITTEN_LEAVES)
        found = add(symbols, sought, body_bytes);
    if (!found)
        return TINFER_DIM_UNKNOWN;
    found->weight = size.weight;
    found->written_weight = size.written_weight;
    found->depth = size.depth;
    found->first_name = size.first_name ? size.first_name : "";
    found->term_count = (int)(body_bytes / sizeof(term));
    return atom_dim(found->number);
}

void expand_dim(const symbol_table *symbols, tinfer_dim dim, polynomial *sum)
{
    const expression *found = expression_of(symbols, dim);

    if (!found) {
        polynomial_set_number(sum, dim);
        sum->broken = !is_number(dim);
    } else if (found->kind == SUM) {
        polynomial_set(sum, terms_of(found), found->term_count);
    } else {
        polynomial_set(sum, &(term){1, {found->number}}, 1);
    }
}

bool expand_difference(const symbol_table *symbols, tinfer_dim left, tinfer_dim right,
                       polynomial *difference)
{
    polynomial subtracted;

    expand_dim(symbols, left, difference);
    expand_dim(symbols, right, &subtracted);
    polynomial_add_scaled(difference, &subtracted, -1);
    return !difference->broken;
}

static size_t sum_key(const polynomial *sum, key *made)
{
    made->kind = SUM;
    memcpy(made->terms, sum->terms, (size_t)sum->count * sizeof(term));
    return (size_t)sum->count * sizeof(term);
}

expression *find_sum(const symbol_table *symbols, const polynomial *sum)
{
    atom lone = polynomial_lone_atom(sum);
    key sought;

    return lone ? atom_expression(symbols, lone) : find(symbols, &sought, sum_key(sum, &sought));
}

tinfer_dim intern_sum(symbol_table *symbols, const polynomial *sum)
{
    measure size = {0};
    key sought;

    if (polynomial_is_number(sum) && is_number(polynomial_constant(sum)))
        return polynomial_constant(sum);
    if (sum->broken || polynomial_is_number(sum))
        return TINFER_DIM_UNKNOWN;
    if (polynomial_lone_atom(sum))
        return atom_dim(polynomial_lone_atom(sum));
    for (const term *next = sum->terms; next < sum->terms + sum->count; next++) {
        size.weight += next->coefficient != 1 || is_constant_term(next);
        for (int i = 0; i < MAX_FACTORS && next->factors[i]; i++)
            measure_part(symbols, atom_dim(next->factors[i]), &size);
    }
    return intern(symbols, &sought, sum_key(sum, &sought), size);
}

tinfer_dim intern_atom(symbol_table *symbols, expression_kind kind, tinfer_dim left,
                       tinfer_dim right)
{
    measure size = {0};
    key sought;

    if (!is_known(symbols, left) || !is_known(symbols, right))
        return TINFER_DIM_UNKNOWN;
    sought.kind = kind;
    sought.operands[0] = left;
    sought.operands[1] = right;
    measure_part(symbols, left, &size);
    measure_part(symbols, right, &size);
    size.depth++;
    /* A chain of broadcasts is written as one list, twice. */
    if (kind == BROADCAST && is_of_kind(symbols, left, BROADCAST))
        size.written_weight =
            2 * size.written_weight - expression_of(symbols, left)->written_weight;
    else if (kind > MAXIMUM)
        size.written_weight *= 2;
    return intern(symbols, &sought, sizeof sought.operands, size);
}

static size_t name_key(const char *name, size_t length, key *made)
{
    made->kind = SYMBOL;
    memcpy(made->name, name, length);
    made->name[length] = '\0';
    return length + 1;
}

static int64_t within_symbol_bounds(int64_t bound)
{
    return bound > LARGEST_SYMBOL    ? LARGEST_SYMBOL
           : bound < -LARGEST_SYMBOL ? -LARGEST_SYMBOL
                                     : bound;
}

tinfer_dim named_symbol(symbol_table *symbols, const char *name, size_t length, range bounds)
{
    expression *symbol;
    key sought;

    if (length > MAX_NAME_BYTES)
        return TINFER_DIM_UNKNOWN;
    symbol = find(symbols, &sought, name_key(name, length, &sought));
    if (!symbol) {
        symbol = add(symbols, &sought, length + 1);
        if (!symbol)
            return TINFER_DIM_UNKNOWN;
        symbol->first_name = name_of(symbol);
        symbol->declared =
            (range){within_symbol_bounds(bounds.least), within_symbol_bounds(bounds.most)};
    }
    return symbol->declared.least == symbol->declared.most ? symbol->declared.least
                                                           : atom_dim(symbol->number);
}

tinfer_dim fresh_symbol(symbol_table *symbols, range bounds)
{
    char name[32];
    text out;
    key sought;

    if (bounds.least == bounds.most)
        return bounds.least;
    do {
        out = text_in(name, sizeof name);
        text_string(&out, "unk");
        text_integer(&out, (int64_t)symbols->fresh_count++);
    } while (find(symbols, &sought, name_key(name, out.length, &sought)));

    tinfer_dim made = named_symbol(symbols, name, out.length, bounds);
    if (expression_of(symbols, made))
        expression_of(symbols, made)->is_fresh = true;
    return made;
}

static int intricacy(const symbol_table *symbols, tinfer_dim dim)
{
    const expression *found = expression_of(symbols, dim);

    /* A made-up size tells little, and the later ones, which depend on data, tell least. */
    if (found && found->is_fresh)
        return MAX_EXPRESSION_LEAVES + (int)found->number;
    return found ? found->weight : is_number(dim) ? 0 : INT32_MAX;
}

tinfer_dim simpler_dim(const symbol_table *symbols, tinfer_dim first, tinfer_dim second)
{
    return intricacy(symbols, second) < intricacy(symbols, first) ? second : first;
}

size_t gather_symbols(const symbol_table *symbols, tinfer_dim dim, tinfer_dim *found, size_t count,
                      size_t capacity)
{
    const expression *whole = expression_of(symbols, dim);

    if (!whole || count == capacity)
        return count;
    if (whole->kind == SYMBOL) {
        for (size_t i = 0; i < count; i++)
            if (found[i] == dim)
                return count;
        found[count] = dim;
        return count + 1;
    }
    for (int i = 0; whole->kind != SUM && i < 2; i++)
        count = gather_symbols(symbols, whole->body[i], found, count, capacity);
    for (int i = 0; whole->kind == SUM && i < whole->term_count; i++)
        for (int j = 0; j < term_degree(&terms_of(whole)[i]); j++)
            count = gather_symbols(symbols, atom_dim(terms_of(whole)[i].factors[j]), found, count,
                                   capacity);
    return count;
}

tinfer_dim remembered(symbol_table *symbols, dim_work *work, int question, tinfer_dim left,
                      tinfer_dim right)
{
    const tinfer_dim *known = recalled(symbols, question, left, right);
    uint64_t generation = symbols->generation;
    tinfer_dim result;

    if (known)
        return *known;
    /* Clearing the memos would take longer than all the questions of a small job. */
    if (!symbols->memos && ++symbols->question_count > QUESTIONS_WITHOUT_MEMOS &&
        !(symbols->memos = calloc(MEMO_COUNT, sizeof(memo))))
        symbols->trouble = TINFER_NO_MEMORY;
    result = work(symbols, question, left, right);
    if (symbols->memos && !symbols->trouble && symbols->generation == generation)
        *memo_for(symbols, question, left, right) =
            (memo){left, right, result, memo_stamp(symbols, question)};
    return result;
}
