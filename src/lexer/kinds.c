// The names, classes and messages of kinds.

#include "lexer/language.h"
#include "lexer/languages/dart/tables.h"

enum {
    FIRST_OPERATOR = 32,
    FIRST_KEYWORD = 128,
};

static const uint8_t named_classes[FIRST_OPERATOR] = {
    [RF_KIND_IDENTIFIER] = RF_CLASS_IDENTIFIER,
    [RF_KIND_STRING] = RF_CLASS_STRING,
    [RF_KIND_SCRIPT_TAG... RF_TOKEN_LANGUAGE_VERSION] = RF_CLASS_COMMENT,
    [RF_KIND_NUMBER... RF_TOKEN_HEXADECIMAL_WITH_SEPARATORS] = RF_CLASS_NUMBER,
    [RF_KIND_LINE_COMMENT... RF_TOKEN_MULTI_LINE_DOC_COMMENT] = RF_CLASS_COMMENT,
    [RF_KIND_CHARACTER... RF_KIND_JSX_TEXT] = RF_CLASS_STRING,
    [RF_KIND_LIFETIME] = RF_CLASS_IDENTIFIER,
    [RF_KIND_UNMATCHED_QUOTE] = RF_CLASS_STRING,
};

static const char *shared_message(uint8_t kind) {
    switch (kind) {
    case RF_KIND_ERROR_NUMBER:
        return "a number lacks its digits or its exponent";
    case RF_KIND_ERROR_OPEN_INTERPOLATION:
        return "the file ends inside an interpolation or a JSX element";
    case RF_KIND_ERROR_TOO_DEEP:
        return "interpolations and JSX elements nest more than 1024 deep";
    case RF_KIND_ERROR_UTF16:
        return "the file is UTF-16; source must be UTF-8";
    case RF_KIND_ERROR_UTF32:
        return "the file is UTF-32; source must be UTF-8";
    case RF_KIND_ERROR_OPEN_REGEX:
        return "unterminated regular expression";
    case RF_KIND_ERROR_DELIMITER:
        return "a raw string cannot start like this";
    default:
        return lexer_messages[kind]; // Dart's words suit the rest.
    }
}

const char *rf_kind_name(enum rf_language language, uint8_t kind) {
    const struct language *info = language_of(language);
    return info && info->tables->names[kind][0] ? info->tables->names[kind] : NULL;
}

const char *rf_kind_error(enum rf_language language, uint8_t kind) {
    if (kind < RF_TOKEN_FIRST_ERROR || !rf_kind_name(language, kind)) {
        return NULL;
    }
    return language == RF_LANGUAGE_DART ? lexer_messages[kind] : shared_message(kind);
}

// Dart's other keywords are contextual: they can be names too.
static bool is_reserved_in_dart(uint8_t kind) {
    static const uint8_t reserved[] = {
        RF_TOKEN_KW_ASSERT, RF_TOKEN_KW_BREAK,   RF_TOKEN_KW_CASE,     RF_TOKEN_KW_CATCH,
        RF_TOKEN_KW_CLASS,  RF_TOKEN_KW_CONST,   RF_TOKEN_KW_CONTINUE, RF_TOKEN_KW_DEFAULT,
        RF_TOKEN_KW_DO,     RF_TOKEN_KW_ELSE,    RF_TOKEN_KW_ENUM,     RF_TOKEN_KW_EXTENDS,
        RF_TOKEN_KW_FALSE,  RF_TOKEN_KW_FINAL,   RF_TOKEN_KW_FINALLY,  RF_TOKEN_KW_FOR,
        RF_TOKEN_KW_IF,     RF_TOKEN_KW_IN,      RF_TOKEN_KW_IS,       RF_TOKEN_KW_NEW,
        RF_TOKEN_KW_NULL,   RF_TOKEN_KW_RETHROW, RF_TOKEN_KW_RETURN,   RF_TOKEN_KW_SUPER,
        RF_TOKEN_KW_SWITCH, RF_TOKEN_KW_THIS,    RF_TOKEN_KW_THROW,    RF_TOKEN_KW_TRUE,
        RF_TOKEN_KW_TRY,    RF_TOKEN_KW_VAR,     RF_TOKEN_KW_VOID,     RF_TOKEN_KW_WHILE,
        RF_TOKEN_KW_WITH};
    return memchr(reserved, kind, sizeof reserved);
}

enum rf_class rf_kind_class(enum rf_language language, uint8_t kind) {
    if (!rf_kind_name(language, kind)) {
        return RF_CLASS_NONE;
    }
    if (kind >= RF_TOKEN_FIRST_ERROR) {
        return RF_CLASS_ERROR;
    }
    if (kind >= FIRST_KEYWORD) {
        return language != RF_LANGUAGE_DART || is_reserved_in_dart(kind) ? RF_CLASS_KEYWORD
                                                                         : RF_CLASS_IDENTIFIER;
    }
    return kind >= FIRST_OPERATOR ? RF_CLASS_OPERATOR : named_classes[kind];
}

const char *rf_class_name(enum rf_class token_class) {
    static const char names[][11] = {"keyword", "identifier", "number", "string",
                                     "comment", "operator",   "error"};
    return token_class >= RF_CLASS_KEYWORD && token_class <= RF_CLASS_ERROR
               ? names[token_class - RF_CLASS_KEYWORD]
               : NULL;
}

const char *rf_token_name(uint8_t kind) {
    return rf_kind_name(RF_LANGUAGE_DART, kind);
}

const char *rf_token_error(uint8_t kind) {
    return rf_kind_error(RF_LANGUAGE_DART, kind);
}
