// Each keyword and operator of each language but Dart has a kind of its own, and nothing else has.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lexer/tokens.h"

// A space follows each spelling.
#define SHARED_OPERATORS                                                              \
    "( ) [ ] { } , ; : . + - * / % & | ^ < > = ! ~ == != <= >= += -= *= /= %= &= |= " \
    "^= << >> <<= >>= ... "

static const struct spellings {
    const char *keywords, *operators;
} spellings[] = {
    [RF_LANGUAGE_C] =
        {"alignas alignof auto bool break case char const constexpr continue default do "
         "double else enum extern false float for goto if inline int long nullptr register "
         "return short signed sizeof static static_assert struct switch thread_local true "
         "typedef union unsigned void volatile while restrict typeof typeof_unqual "
         "_Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal128 _Decimal32 "
         "_Decimal64 _Generic _Imaginary _Noreturn _Static_assert _Thread_local ",
         SHARED_OPERATORS "? # ## && || ++ -- -> :: "},
    [RF_LANGUAGE_CPP] =
        {"alignas alignof auto bool break case char const constexpr continue default do "
         "double else enum extern false float for goto if inline int long nullptr register "
         "return short signed sizeof static static_assert struct switch thread_local true "
         "typedef union unsigned void volatile while and and_eq asm bitand bitor catch "
         "char8_t char16_t char32_t class compl concept consteval constinit const_cast "
         "co_await co_return co_yield decltype delete dynamic_cast explicit export friend "
         "mutable namespace new noexcept not not_eq operator or or_eq private protected "
         "public reinterpret_cast requires static_cast template this throw try typeid "
         "typename using virtual wchar_t xor xor_eq ",
         SHARED_OPERATORS "? # ## && || ++ -- -> :: .* ->* <=> "},
    [RF_LANGUAGE_JAVA] =
        {"abstract assert boolean break byte case catch char class const continue default "
         "do double else enum extends final finally float for goto if implements import "
         "instanceof int interface long native new package private protected public return "
         "short static strictfp super switch synchronized this throw throws transient try "
         "void volatile while true false null ",
         SHARED_OPERATORS "? @ && || ++ -- -> :: >>> >>>= "},
    [RF_LANGUAGE_GO] =
        {"break case chan const continue default defer else fallthrough for func go goto "
         "if import interface map package range return select struct switch type var ",
         SHARED_OPERATORS "&& || ++ -- := <- &^ &^= "},
    [RF_LANGUAGE_RUST] =
        {"abstract as async await become box break const continue crate do dyn else enum "
         "extern false final fn for gen if impl in let loop macro match mod move mut "
         "override priv pub ref return self Self static struct super trait true try type "
         "typeof unsafe unsized use virtual where while yield ",
         SHARED_OPERATORS "? @ # $ && || -> => <- :: .. ..= "},
    [RF_LANGUAGE_PYTHON] =
        {"False None True and as assert async await break class continue def del elif else "
         "except finally for from global if import in is lambda nonlocal not or pass raise "
         "return try while with yield ",
         SHARED_OPERATORS "@ $ ? ` -> := @= ** **= // //= "},
    [RF_LANGUAGE_JAVASCRIPT] =
        {"await break case catch class const continue debugger default delete do else enum "
         "export extends false finally for function if import in instanceof let new null "
         "return super switch this throw true try typeof var void while with yield ",
         SHARED_OPERATORS "? @ && || ++ -- => === !== ** **= >>> >>>= &&= ||= ?? ?\?= ?. "},
};

static const struct spellings *spellings_of(enum rf_language language) {
    return &spellings[language > RF_LANGUAGE_JAVASCRIPT ? RF_LANGUAGE_JAVASCRIPT : language];
}

static bool is_listed(const char *list, const char *text, size_t size) {
    for (; *list; list = strchr(list, ' ') + 1) {
        if (strncmp(list, text, size) == 0 && list[size] == ' ') {
            return true;
        }
    }
    return false;
}

// It stands after an operand, where a `/` divides: far from the source's end, and then at the end.
static void expect_token(enum rf_language language, const char *text, size_t size,
                         enum rf_class expected) {
    static struct tokens tokens;
    char source[256];
    memset(source, ' ', sizeof source);
    size_t places[] = {40 + (size + (uint8_t)*text) % 64, sizeof source - size};
    source[0] = source[20] = source[200] = 'a';
    memcpy(source + places[0], text, size);
    memcpy(source + places[1], text, size);
    for (rf_lexer *const *lexer = tokens_lexers(); *lexer; lexer++) {
        tokens_read_as(&tokens, *lexer, language, source, sizeof source, LARGEST_CAPACITY, true);
        assert_int_equal(tokens.count, 5);
        for (size_t i = 0; i < 2; i++) {
            struct token token = tokens.at[2 + 2 * i];
            const char *name = rf_kind_name(language, (uint8_t)token.kind);
            assert_int_equal(token.start, places[i]);
            assert_int_equal(token.length, size);
            assert_int_equal(rf_kind_class(language, (uint8_t)token.kind), expected);
            assert_true(expected == RF_CLASS_IDENTIFIER ||
                        (strlen(name) == size && memcmp(name, text, size) == 0));
        }
    }
}

static void expect_exactly(enum rf_language language, const char *list, enum rf_class expected) {
    size_t listed = 0;
    for (; *list; list = strchr(list, ' ') + 1, listed++) {
        expect_token(language, list, strcspn(list, " "), expected);
    }
    size_t kinds = 0;
    for (unsigned kind = 0; kind < 256; kind++) {
        kinds += rf_kind_class(language, (uint8_t)kind) == expected;
    }
    assert_int_equal(kinds, listed);
}

static void each_operator_and_keyword_is_its_own_kind(void **state) {
    (void)state;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        expect_exactly(language, spellings_of(language)->keywords, RF_CLASS_KEYWORD);
        expect_exactly(language, spellings_of(language)->operators, RF_CLASS_OPERATOR);
    }
}

static void expect_word(enum rf_language language, const char *text, size_t size) {
    bool reserved = is_listed(spellings_of(language)->keywords, text, size);
    expect_token(language, text, size, reserved ? RF_CLASS_KEYWORD : RF_CLASS_IDENTIFIER);
}

static void a_keyword_that_is_changed_in_one_byte_is_an_identifier(void **state) {
    (void)state;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        for (const char *word = spellings_of(language)->keywords; *word;
             word = strchr(word, ' ') + 1) {
            size_t size = strcspn(word, " ");
            for (size_t i = 0; i <= size; i++) {
                char text[32];
                memcpy(text, word, size);
                text[i] = (char)(i < size && word[i] >= 'a' ? word[i] ^ 0x20 : 'q');
                expect_word(language, text, size + (i == size));
                expect_word(language, word, i > 0 ? i : 1);
                memcpy(text + i + 1, word + i, size - i);
                expect_word(language, text, size + 1);
            }
        }
    }
}

static void the_keywords_of_other_languages_are_identifiers(void **state) {
    (void)state;
    for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, language)) {
        for (EACH_LANGUAGE_FROM(RF_LANGUAGE_C, other)) {
            for (const char *word = spellings_of(other)->keywords; *word;
                 word = strchr(word, ' ') + 1) {
                expect_word(language, word, strcspn(word, " "));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operator_and_keyword_is_its_own_kind),
        cmocka_unit_test(a_keyword_that_is_changed_in_one_byte_is_an_identifier),
        cmocka_unit_test(the_keywords_of_other_languages_are_identifiers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
