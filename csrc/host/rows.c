/* Splits the lines of a trial list or a score file into columns. Anything unusual is left to the caller. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

#define LONGEST_NUMBER 63
#define MOST_DIGITS 19 /* that always fit in 64 bits */
#define FIRST_SLOTS 1024

typedef struct {
    const char *start, *end;
} span;

/* A column's distinct words. Each slot holds a word's number plus 1, or 0, and at most half are in use. */
typedef struct {
    uint32_t *slots;
    size_t size;
} word_table;

static int is_space(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* Moves *at past one field, and the separator or the newline after it. Returns 0 if one is missing. */
static int take_field(const char **at, char separator, int is_last, span *field)
{
    const char *next = *at;
    while (is_space(*next) && *next != separator)
        next++;
    field->start = next;
    if (separator)
        while (*next != separator && *next != '\n')
            next++;
    else
        while ((unsigned char)*next > ' ')
            next++;
    for (field->end = next; field->end > field->start && is_space(field->end[-1]);)
        field->end--;
    while (is_last && !separator && is_space(*next))
        next++;
    *at = next + 1;
    int is_ended = is_last ? *next == '\n' : separator ? *next == separator : is_space(*next);
    return is_ended && field->end > field->start;
}

/* The usual kind of number, with no exponent. It is rounded as by strtod, several times sooner. */
static int read_short_decimal(span field, double *number)
{
#ifdef __SIZEOF_INT128__
    int is_negative = *field.start == '-', has_point = 0, count = 0;
    uint64_t digits = 0, divisor = 1;
    for (const char *at = field.start + is_negative; at < field.end; at++) {
        if (*at == '.' && !has_point) {
            has_point = 1;
            continue;
        }
        if (*at < '0' || *at > '9' || ++count > MOST_DIGITS)
            return 0;
        digits = 10 * digits + (uint64_t)(*at - '0');
        divisor *= has_point ? 10 : 1;
    }
    if (!digits)
        return 0;
    /* This gives a quotient of 62 or 63 bits. Its lowest then stands for any remainder. */
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    if (shift < 0)
        return 0;
    __uint128_t dividend = (__uint128_t)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (__uint128_t)quotient * divisor != dividend;
    *number = ldexp((double)(is_negative ? -(int64_t)quotient : (int64_t)quotient), -shift);
    return 1;
#else
    return 0;
#endif
}

/* Only what strtod and Python's float read alike. With another locale's decimal mark, strtod stops short. */
static int read_number(span field, double *number)
{
    char text[LONGEST_NUMBER + 1], *end;
    size_t length = (size_t)(field.end - field.start);
    if (read_short_decimal(field, number))
        return 1;
    if (length > LONGEST_NUMBER)
        return 0;
    memcpy(text, field.start, length);
    text[length] = 0;
    *number = strtod(text, &end);
    return end == text + length && strspn(text, "0123456789+-.eEinfaINFA") == length;
}

static uint32_t *slot_for(const word_table *table, const gmmc_column *column, const char *text, span word)
{
    size_t length = (size_t)(word.end - word.start), at = 0;
    uint64_t hash = length, piece = 0;
    for (; at + sizeof piece <= length; at += sizeof piece) {
        memcpy(&piece, word.start + at, sizeof piece);
        hash = ((hash ^ hash >> 32) + piece) * 0x9e3779b97f4a7c15;
    }
    for (piece = 0; at < length; at++)
        piece = piece << 8 | (unsigned char)word.start[at];
    hash = ((hash ^ hash >> 32) + piece) * 0x9e3779b97f4a7c15;
    for (size_t place = (size_t)(hash >> 40);; place++) {
        uint32_t *slot = &table->slots[place & (table->size - 1)];
        if (!*slot)
            return slot;
        const uint32_t *known = column->spans + 2 * (*slot - 1);
        if (known[1] - known[0] == length && !memcmp(text + known[0], word.start, length))
            return slot;
    }
}

static int make_room(word_table *table, const gmmc_column *column, const char *text)
{
    if (2 * (size_t)column->words < table->size)
        return 1;
    free(table->slots);
    table->size = table->size ? 4 * table->size : FIRST_SLOTS;
    table->slots = calloc(table->size, sizeof *table->slots);
    for (uint32_t word = 0; table->slots && word < column->words; word++) {
        const span known = {text + column->spans[2 * word], text + column->spans[2 * word + 1]};
        *slot_for(table, column, text, known) = word + 1;
    }
    return table->slots != NULL;
}

static int read_word(word_table *table, gmmc_column *column, const char *text, span word, size_t row)
{
    if (!make_room(table, column, text))
        return 0;
    uint32_t *slot = slot_for(table, column, text, word);
    if (!*slot) {
        column->spans[2 * column->words] = (uint32_t)(word.start - text);
        column->spans[2 * column->words + 1] = (uint32_t)(word.end - text);
        *slot = ++column->words;
    }
    column->codes[row] = *slot - 1;
    return 1;
}

int gmmc_split_rows(const char *text, size_t rows, char separator, size_t longest_line, gmmc_column *columns,
                    size_t width)
{
    word_table *tables = calloc(width, sizeof *tables);
    int is_plain = tables != NULL;
    const char *at = text;
    for (size_t row = 0; is_plain && row < rows; row++) {
        const char *line = at;
        for (size_t place = 0; is_plain && place < width; place++) {
            gmmc_column *column = &columns[place];
            span field;
            is_plain = take_field(&at, separator, place + 1 == width, &field) &&
                       (column->numbers ? read_number(field, &column->numbers[row])
                                        : read_word(&tables[place], column, text, field, row));
        }
        is_plain &= (size_t)(at - line) <= longest_line;
    }
    for (size_t place = 0; tables && place < width; place++)
        free(tables[place].slots);
    free(tables);
    return is_plain;
}
