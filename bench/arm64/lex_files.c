// Usage: lex_files LEXER LANGUAGE <LIST
// Lexes the files of a list of NUL-terminated paths that are in LANGUAGE, by their extensions, and
// prints the total of bytes and of tokens.
// The LEXER "none" only reads them, which gives scripts/arm64-count the cost to subtract.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lexer/language.h"

enum {
    CAPACITY = 4096,
};

// Returns the content, which the caller frees, or NULL.
static char *read_file(const char *path, size_t *size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return NULL;
    }
    struct stat status;
    char *content = NULL;
    if (fstat(fd, &status) == 0) {
        *size = (size_t)status.st_size;
        content = malloc(*size + 1);
    }
    if (content && read(fd, content, *size) != status.st_size) {
        free(content);
        content = NULL;
    }
    close(fd);
    return content;
}

static size_t count_tokens(rf_lexer *lexer, enum rf_language language, const char *content,
                           size_t size) {
    static uint32_t start[CAPACITY];
    static uint32_t length[CAPACITY];
    static uint8_t kind[CAPACITY];
    size_t tokens = 0;
    if (rf_lexer_reset_as(lexer, language, content, size) == 0) {
        for (ssize_t count; (count = rf_lexer_next(lexer, start, length, kind, CAPACITY)) > 0;) {
            tokens += (size_t)count;
        }
    }
    return tokens;
}

int main(int argc, char **argv) {
    rf_lexer *lexer = NULL;
    if (argc != 3 || (strcmp(argv[1], "none") != 0 && rf_lexer_new(&lexer, argv[1]) < 0)) {
        (void)fputs("usage: lex_files neon|c|none LANGUAGE <LIST\n", stderr);
        return 2;
    }
    enum rf_language wanted = rf_language_find(argv[2]);
    int status = 0;
    size_t bytes = 0;
    size_t tokens = 0;
    char *path = NULL;
    for (size_t room = 0; getdelim(&path, &room, '\0', stdin) > 0;) {
        enum rf_language language = language_by_extension(path);
        if (language_family(language) != wanted) {
            continue;
        }
        size_t size = 0;
        char *content = read_file(path, &size);
        if (!content) {
            perror(path);
            status = 2;
            break;
        }
        bytes += size;
        tokens += lexer ? count_tokens(lexer, language, content, size) : 0;
        free(content);
    }
    free(path);
    if (lexer) {
        rf_lexer_free(lexer);
    }
    printf("%zu %zu\n", bytes, tokens);
    return status;
}
