/* The expressions of one context. Each is interned, so that equal dims are equal expressions. */
#ifndef TINFER_TYPES_SYMBOLS_TABLE_H
#define TINFER_TYPES_SYMBOLS_TABLE_H

#include "types/symbols/polynomial.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* INT64_MIN and INT64_MAX stand for no bound. */
typedef struct range {
    int64_t least, most;
} range;
#define ANY_INTEGER ((range){INT64_MIN, INT64_MAX})

/* Far above any size, and far enough below 2^62 to tell a slice's "to the end" from a sum of sizes.
 */
#define LARGEST_SYMBOL (INT64_C(1) << 56)

/* All but a sum are atoms. A remainder is a sum: a - b*(a//b). */
typedef enum expression_kind {
    SUM,
    SYMBOL,
    QUOTIENT,
    MINIMUM,
    MAXIMUM,
    /* Those of cases.h, which are written with the ones above and so repeat their operands. */
    BROADCAST, /* 0 if an operand is, else the greater; the first is a BROADCAST or is not 0 */
    NONZERO,   /* the first, unless that is 0 */
    TRUNCATED  /* the quotient by a number above 1, rounded toward 0 */
} expression_kind;

typedef struct expression {
    UT_hash_handle hh;
    atom number;
    int weight, depth;      /* the count of leaves, and the nesting of atoms */
    int written_weight;     /* with the leaves that its text repeats */
    const char *first_name; /* in the alphabet, of its symbols */
    range declared;         /* of a symbol */
    bool is_fresh;          /* a symbol whose name was made up */
    bool is_being_simplified;
    bool is_nonzero; /* by assumption */
    bool is_watched; /* its symbols have it among their uses */
    range assumed;
    int64_t period;   /* of a symbol: what it is assumed to be a multiple of */
    tinfer_dim equal; /* what an assumption lets stand for it in answers, or unknown */
    /* Of a symbol. The first two may be unknown. */
    tinfer_dim hint, solution; /* the latter stands for it in proofs */
    uint32_t last_use, use_count;
    range known; /* worked out from the above, and good for one generation */
    uint64_t generation;
    int term_count;
    /* The key: the kind, then the terms, the two operands or the name. */
    int64_t kind;
    int64_t body[];
} expression;

/* Beside those of tinfer_reason: it follows from other facts, and is not listed. */
enum { REASON_DERIVED = TINFER_REASON_GIVEN + 1 };

/* An assumption, which narrows the range of one expression or says that it is not 0. */
typedef struct fact {
    tinfer_assumption stated;
    int reason;
    expression *about;
    range assumed_before;
    bool was_nonzero;
    uint64_t generation_before;
    expression *solved; /* whose `equal` or `period` it set, or null */
    tinfer_dim equal_before;
    int64_t period_before;
    expression *eliminated; /* whose `solution` it set, or null */
} fact;

/* A symbol occurs in an expression that a fact is about. */
typedef struct use {
    expression *symbol, *within;
    size_t fact;
    uint32_t use_before; /* of the same symbol, from 1 */
} use;

typedef struct memo {
    tinfer_dim left, right, result;
    uint64_t stamp;
} memo;

enum { MEMO_BITS = 10, MEMO_COUNT = 1 << MEMO_BITS };

/* All zeros is an empty table. */
typedef struct symbol_table {
    expression *by_key, **expressions;
    size_t count, capacity, bytes;
    fact *facts;
    size_t fact_count, fact_capacity;
    size_t *listed; /* the places of the facts that are not derived */
    size_t listed_count, listed_capacity;
    use *uses;
    size_t use_count, use_capacity;
    int reason;          /* of the facts that are being recorded */
    int depth;           /* of the substitution that is under way */
    uint64_t generation; /* names the present facts, and comes back with them */
    uint64_t generation_count;
    uint64_t fresh_count, question_count;
    memo *memos;
    bool names_unknown_sizes;
    bool is_closed;        /* takes no symbols: it stands in for a missing context */
    tinfer_status trouble; /* what made a dim unknown, if it was memory or the table's limit */
} symbol_table;

/* Makes the table if `*place` is null. Null when memory runs out. */
symbol_table *symbols_open(symbol_table **place);
void symbols_free(symbol_table *symbols);

/* Frees all but the first `count`. No fact may refer to the others. */
void keep_expressions(symbol_table *symbols, size_t count);

/* Reports the trouble, if there was any, and forgets it. */
tinfer_status take_trouble(symbol_table *symbols, tinfer_error *error);

/* Makes room for one more item in an array. */
bool grow_array(symbol_table *symbols, void *array, size_t item_bytes, size_t count,
                size_t *capacity);

/* Null for a number, the unknown dim and a dim of another table. */
static inline expression *expression_of(const symbol_table *symbols, tinfer_dim dim)
{
    uint64_t index = (uint64_t)dim - (uint64_t)TINFER_DIM_UNKNOWN - 1;

    return symbols && index < symbols->count ? symbols->expressions[index] : NULL;
}

static inline tinfer_dim atom_dim(atom number)
{
    return TINFER_DIM_UNKNOWN + number;
}

static inline expression *atom_expression(const symbol_table *symbols, atom number)
{
    return symbols->expressions[number - 1];
}

static inline bool is_known(const symbol_table *symbols, tinfer_dim dim)
{
    return is_number(dim) || expression_of(symbols, dim);
}

static inline bool is_of_kind(const symbol_table *symbols, tinfer_dim dim, expression_kind kind)
{
    return expression_of(symbols, dim) && expression_of(symbols, dim)->kind == kind;
}

static inline const term *terms_of(const expression *sum)
{
    return (const term *)(const void *)sum->body;
}

/* Of a QUOTIENT, MINIMUM or MAXIMUM. */
static inline tinfer_dim_operation operation_of(const expression *whole)
{
    return whole->kind == QUOTIENT  ? TINFER_DIM_DIVIDE
           : whole->kind == MINIMUM ? TINFER_DIM_LESSER
                                    : TINFER_DIM_GREATER;
}

static inline const char *name_of(const expression *symbol)
{
    return (const char *)symbol->body;
}

/* Broken for a dim that is not known. */
void expand_dim(const symbol_table *symbols, tinfer_dim dim, polynomial *sum);

/* left - right; false if that is broken. */
bool expand_difference(const symbol_table *symbols, tinfer_dim left, tinfer_dim right,
                       polynomial *difference);

/* These give the unknown dim past a limit. A symbol whose bounds meet is that number. */
tinfer_dim intern_sum(symbol_table *symbols, const polynomial *sum);
tinfer_dim intern_atom(symbol_table *symbols, expression_kind kind, tinfer_dim left,
                       tinfer_dim right);
tinfer_dim named_symbol(symbol_table *symbols, const char *name, size_t length, range bounds);
tinfer_dim fresh_symbol(symbol_table *symbols, range bounds);

/* Null unless it is interned already. */
expression *find_sum(const symbol_table *symbols, const polynomial *sum);

/* Of two dims that are equal, the one that tells more or reads better; else the first. */
tinfer_dim simpler_dim(const symbol_table *symbols, tinfer_dim first, tinfer_dim second);

/* Adds the symbols of `dim` to the `count` in `found`, each once, while there is room. Gives the
 * new count. */
size_t gather_symbols(const symbol_table *symbols, tinfer_dim dim, tinfer_dim *found, size_t count,
                      size_t capacity);

/* Questions are numbered below 16: first those of tinfer_dim_operation, then these. */
enum {
    PROVE_AT_MOST = TINFER_DIM_GREATER + 1,
    SIMPLIFY,
    SUBSTITUTE,
    BROADCAST_TWO,
    CHOOSE_NONZERO,
    KNOW_RELATION /* and the two after it: one for each tinfer_relation */
};

/* Sums and products are the same whatever the facts. */
static inline __attribute__((always_inline)) uint64_t memo_stamp(const symbol_table *symbols,
                                                                 int question)
{
    return (question <= TINFER_DIM_MULTIPLY ? 1 : symbols->generation + 1) * 16 +
           (uint64_t)question;
}

static inline __attribute__((always_inline)) memo *
memo_for(const symbol_table *symbols, int question, tinfer_dim left, tinfer_dim right)
{
    uint64_t hash = ((uint64_t)left * 1021 + (uint64_t)right) * 16 + (uint64_t)question;

    return &symbols->memos[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMO_BITS)];
}

/* The answer to this question under the present facts, or null if none is remembered. */
static inline __attribute__((always_inline)) const tinfer_dim *
recalled(const symbol_table *symbols, int question, tinfer_dim left, tinfer_dim right)
{
    const memo *slot = symbols->memos ? memo_for(symbols, question, left, right) : NULL;

    return slot && slot->left == left && slot->right == right &&
                   slot->stamp == memo_stamp(symbols, question)
               ? &slot->result
               : NULL;
}

/* Calls `work`, unless its answer is recalled. An answer that added facts is not remembered. */
typedef tinfer_dim dim_work(symbol_table *symbols, int question, tinfer_dim left, tinfer_dim right);
tinfer_dim remembered(symbol_table *symbols, dim_work *work, int question, tinfer_dim left,
                      tinfer_dim right);

#endif
