// A mismatch never needs more than two places to go back to. A "*" cannot cross a "/", so within a
// name only the last one need take another byte. When it cannot, only the last "**/" need take
// another directory: whatever an earlier one could have taken, the last can take as well.

#include "select/pattern.h"

#include <string.h>

// The part of a glob or a path that is still to be matched.
struct span {
    const unsigned char *at;
    const unsigned char *end;
};

// Where to try again. `glob` is NULL when there is no such place.
struct retry {
    const unsigned char *glob;
    const unsigned char *path;
};

struct matcher {
    const unsigned char *start; // Of the glob.
    struct span glob;
    struct span path;
    struct retry star;
    struct retry globstar;
    const unsigned char *rest; // Where a final "**" began to take all that is left, or NULL.
    bool fold_case;
};

// The locale plays no part, as in git.
static unsigned char other_case(unsigned char byte) {
    unsigned char lower = byte | 0x20;
    return lower >= 'a' && lower <= 'z' ? byte ^ 0x20 : byte;
}

static bool same_byte(unsigned char a, unsigned char b, bool fold_case) {
    return a == b || (fold_case && other_case(a) == b);
}

static bool in_range(unsigned char byte, unsigned char low, unsigned char high, bool fold_case) {
    unsigned char other = fold_case ? other_case(byte) : byte;
    return (byte >= low && byte <= high) || (other >= low && other <= high);
}

// Returns the class's ranges as pairs of bytes, or NULL for an unknown name.
static const char *class_ranges(const unsigned char *name, size_t size) {
    static const struct {
        char name[7];
        char ranges[9];
    } classes[] = {
        {"alnum", "09AZaz"},   {"alpha", "AZaz"},
        {"blank", "\t\t  "},   {"cntrl", "\x01\x1f\x7f\x7f"},
        {"digit", "09"},       {"graph", "!~"},
        {"lower", "az"},       {"print", " ~"},
        {"punct", "!/:@[`{~"}, {"space", "\t\n\r\r  "},
        {"upper", "AZ"},       {"xdigit", "09AFaf"},
    };
    for (size_t i = 0; i < sizeof(classes) / sizeof(*classes); i++) {
        if (strlen(classes[i].name) == size && memcmp(classes[i].name, name, size) == 0) {
            return classes[i].ranges;
        }
    }
    return NULL;
}

// Returns the "]" of a "[:name:]" at the start of `glob`, or NULL.
static const unsigned char *class_end(const struct span *glob) {
    if (glob->end - glob->at < 4 || memcmp(glob->at, "[:", 2) != 0) {
        return NULL;
    }
    const unsigned char *close = memchr(glob->at + 2, ']', glob->end - glob->at - 2);
    return close && close - glob->at >= 3 && close[-1] == ':' ? close : NULL;
}

// Takes one byte, which may be escaped. Returns -1 if the glob ends first.
static int take_literal(struct span *glob) {
    if (glob->at < glob->end && *glob->at == '\\') {
        glob->at++;
    }
    return glob->at < glob->end ? *glob->at++ : -1;
}

// Takes a byte, range or class of a set. Returns whether it holds `byte`, or -1 if it is malformed.
static int take_member(struct span *glob, unsigned char byte, bool fold_case) {
    const unsigned char *close = class_end(glob);
    if (close) {
        const char *ranges = class_ranges(glob->at + 2, close - glob->at - 3);
        glob->at = close + 1;
        while (ranges && *ranges && !in_range(byte, ranges[0], ranges[1], fold_case)) {
            ranges += 2;
        }
        return ranges ? *ranges != '\0' : -1;
    }
    int low = take_literal(glob);
    int high = low;
    if (glob->end - glob->at >= 2 && glob->at[0] == '-' && glob->at[1] != ']') {
        glob->at++;
        high = take_literal(glob);
    }
    if (high < 0) {
        return -1;
    }
    return same_byte(byte, low, fold_case) || in_range(byte, low, high, fold_case);
}

// Takes what follows a "[". A malformed set matches nothing.
static bool take_set(struct span *glob, unsigned char byte, bool fold_case) {
    bool negated = glob->at < glob->end && (*glob->at == '!' || *glob->at == '^');
    glob->at += negated;
    bool found = false;
    do {
        int holds = take_member(glob, byte, fold_case);
        if (holds < 0 || glob->at == glob->end) {
            return false;
        }
        found |= holds;
    } while (*glob->at != ']');
    glob->at++;
    return found != negated;
}

// Matches the next byte of the path with the next element of the glob, which is no star.
static bool take_byte(struct matcher *m) {
    if (m->glob.at == m->glob.end || m->path.at == m->path.end) {
        return false;
    }
    unsigned char byte = *m->path.at++;
    if (*m->glob.at == '?' || *m->glob.at == '[') {
        return byte != '/' && (*m->glob.at++ == '?' || take_set(&m->glob, byte, m->fold_case));
    }
    int literal = take_literal(&m->glob);
    if (literal == '/' && byte == '/') {
        m->star.glob = NULL;
    }
    return literal >= 0 && same_byte(byte, literal, m->fold_case);
}

static size_t slash_size(const struct span *glob) {
    size_t left = glob->end - glob->at;
    if (left >= 1 && glob->at[0] == '/') {
        return 1;
    }
    return left >= 2 && glob->at[0] == '\\' && glob->at[1] == '/' ? 2 : 0;
}

// Lets the last "*" take another byte, or else the last "**/" another directory.
static bool go_back(struct matcher *m) {
    struct retry *retry = &m->star;
    if (retry->glob && retry->path < m->path.end && *retry->path != '/') {
        retry->path++;
    } else {
        m->star.glob = NULL;
        retry = &m->globstar;
        const unsigned char *slash =
            retry->glob ? memchr(retry->path, '/', m->path.end - retry->path) : NULL;
        if (!slash) {
            return false;
        }
        retry->path = slash + 1;
    }
    m->glob.at = retry->glob;
    m->path.at = retry->path;
    return true;
}

// Takes a run of stars. Returns false if the match has failed.
static bool take_stars(struct matcher *m) {
    const unsigned char *first = m->glob.at;
    while (m->glob.at < m->glob.end && *m->glob.at == '*') {
        m->glob.at++;
    }
    bool crosses = m->glob.at - first >= 2 && (first == m->start || first[-1] == '/');
    size_t slash = slash_size(&m->glob);
    if (crosses && m->glob.at == m->glob.end) {
        m->rest = m->path.at;
        m->path.at = m->path.end;
    } else if (crosses && slash) {
        m->glob.at += slash;
        m->globstar = (struct retry){m->glob.at, m->path.at};
        // In git, "**\/" stands for at least one directory.
        return slash == 1 || go_back(m);
    } else {
        m->star = (struct retry){m->glob.at, m->path.at};
    }
    return true;
}

static struct matcher matcher_of(const struct pattern *pattern, const char *path, size_t size) {
    const unsigned char *glob = (const unsigned char *)pattern->glob;
    return (struct matcher){
        .start = glob,
        .glob = {glob, glob + pattern->size},
        .path = {(const unsigned char *)path, (const unsigned char *)path + size},
        .fold_case = pattern->fold_case,
    };
}

// With `below`, asks whether `path` could be the directory of a match.
static bool match(const struct pattern *pattern, const char *path, size_t size, bool below) {
    struct matcher m = matcher_of(pattern, path, size);
    for (;;) {
        if (m.glob.at < m.glob.end && *m.glob.at == '*') {
            bool alive = take_stars(&m);
            if (below && m.globstar.glob) {
                return true;
            }
            if (!alive) {
                return false;
            }
        } else if (m.path.at == m.path.end &&
                   (m.glob.at == m.glob.end || (below && slash_size(&m.glob)))) {
            return true;
        } else if (!take_byte(&m) && !go_back(&m)) {
            return false;
        }
    }
}

struct pattern pattern_parse(const char *text, size_t size) {
    struct pattern pattern = {.glob = text, .size = size};
    pattern.negated = size > 0 && text[0] == '!';
    pattern.glob += pattern.negated;
    pattern.size -= pattern.negated;
    pattern.directory_only = pattern.size > 0 && text[size - 1] == '/';
    pattern.size -= pattern.directory_only;
    pattern.anchored = memchr(pattern.glob, '/', pattern.size);
    if (pattern.anchored && pattern.glob[0] == '/') {
        pattern.glob++;
        pattern.size--;
    }
    return pattern;
}

bool pattern_matches(const struct pattern *pattern, const char *path, size_t size,
                     bool is_directory) {
    if (pattern->size == 0 || size == 0 || (pattern->directory_only && !is_directory)) {
        return false;
    }
    // Most patterns end with a plain byte, and most paths with another.
    char last = pattern->glob[pattern->size - 1];
    if (last != '*' && last != '?' && last != ']' &&
        !same_byte(last, path[size - 1], pattern->fold_case)) {
        return false;
    }
    const char *slash = pattern->anchored ? NULL : memrchr(path, '/', size);
    const char *start = slash ? slash + 1 : path;
    return match(pattern, start, path + size - start, false);
}

bool pattern_may_match_below(const struct pattern *pattern, const char *path, size_t size) {
    return !pattern->anchored || match(pattern, path, size, true);
}

// Returns the slash that ends the next directory which matches, or NULL. They come in order, since
// all that is tried again is the part after the last "**/".
static const unsigned char *next_parent(struct matcher *m) {
    while (!m->rest) {
        if (m->glob.at < m->glob.end && *m->glob.at == '*') {
            if (!take_stars(m)) {
                return NULL;
            }
        } else if (m->glob.at == m->glob.end && m->path.at < m->path.end && *m->path.at == '/') {
            const unsigned char *slash = m->path.at;
            m->rest = go_back(m) ? NULL : m->path.end;
            return slash;
        } else if (!take_byte(m) && !go_back(m)) {
            return NULL;
        }
    }
    const unsigned char *slash = memchr(m->rest, '/', m->path.end - m->rest);
    m->rest = slash ? slash + 1 : m->rest;
    return slash;
}

bool pattern_match_parents(const struct pattern *pattern, const char *path, size_t size,
                           uint8_t *marks) {
    struct matcher m = matcher_of(pattern, path, size);
    if (!pattern->anchored) {
        m.globstar = (struct retry){m.glob.at, m.path.at};
    }
    bool found = false;
    for (const unsigned char *slash;
         pattern->size > 0 && (marks || !found) && (slash = next_parent(&m));) {
        size_t at = slash - (const unsigned char *)path;
        found |= at > 0;
        if (marks && at > 0) {
            marks[at / 8] = (marks[at / 8] & ~(1 << at % 8)) | !pattern->negated << at % 8;
        }
    }
    return found;
}
