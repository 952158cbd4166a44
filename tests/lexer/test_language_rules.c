// The rules of each language but Dart, on every lexer. Each token's extent and class are those that
// the language's reference lexer gives.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lexer/examples.h"

static void in_c_a_splice_can_stand_inside_any_token(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("a\\\nb +\\\n= 1\\\r\n2 .\\\n.\\\n. -\\ \n>",
                "IDENTIFIER<a\\\nb> +=<+\\\n=> NUMBER<1\\\r\n2> ...<.\\\n.\\\n.> -><-\\ \n>>"),
        EXAMPLE("a \\\n in\\\nt", "IDENTIFIER<a> IDENTIFIER<in\\\nt>"),
        EXAMPLE("/\\\n* a *\\\n/ /\\\n/ b\\\nc\nd",
                "BLOCK_COMMENT</\\\n* a *\\\n/> LINE_COMMENT</\\\n/ b\\\nc> IDENTIFIER<d>"),
        EXAMPLE("// a\\ \nb\rc", "LINE_COMMENT<// a\\ \nb> IDENTIFIER<c>"),
        EXAMPLE("// a\\\f\nb", "LINE_COMMENT<// a\\\f\nb>"),
        EXAMPLE("\"a\\\nb\" \"\\\\\nn\" L\\\n'a'",
                "STRING<\"a\\\nb\"> STRING<\"\\\\\nn\"> CHARACTER<L\\\n'a'>"),
        EXAMPLE("/*\\\n/ */", "BLOCK_COMMENT</*\\\n/ */>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_C, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_CPP, examples);
}

static void in_c_nothing_is_preprocessed_and_there_are_no_digraphs(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("#include <a/b.h>",
                "# IDENTIFIER<include> < IDENTIFIER<a> / IDENTIFIER<b> . IDENTIFIER<h> >"),
        EXAMPLE("#include <a//b.h>", "# IDENTIFIER<include> < IDENTIFIER<a> LINE_COMMENT<//b.h>>"),
        EXAMPLE("#!a ## ###", "# ! IDENTIFIER<a> ## ## #"),
        EXAMPLE("<: :> <% %> %: ?\?=", "< : : > < % % > % : ? ? ="),
        EXAMPLE("a+++++b ..  .... <<<= <=> ->* :::",
                "IDENTIFIER<a> ++ ++ + IDENTIFIER<b> . . ... . << <= <= > -> * :: :"),
        EXAMPLE("a\fb\rc\000$d \303\251 \\u00e9a a\\U000000e9",
                "IDENTIFIER<a> IDENTIFIER<b> IDENTIFIER<c> IDENTIFIER<$d> IDENTIFIER<\303\251> "
                "IDENTIFIER<\\u00e9a> IDENTIFIER<a\\U000000e9>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_C, examples);
}

static void in_c_a_number_takes_in_letters_points_and_separators(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("1'000 0x1'f 1.2.3 .5e+3f 0xe+1 1p-2 1..2 1_a",
                "NUMBER<1'000> NUMBER<0x1'f> NUMBER<1.2.3> NUMBER<.5e+3f> NUMBER<0xe+1> "
                "NUMBER<1p-2> NUMBER<1..2> NUMBER<1_a>"),
        EXAMPLE("1' ' a1.5 1+2",
                "NUMBER<1> CHARACTER<' '> IDENTIFIER<a1> NUMBER<.5> NUMBER<1> + NUMBER<2>"),
        EXAMPLE("1$ 0xa$b 1'$'",
                "NUMBER<1> IDENTIFIER<$> NUMBER<0xa> IDENTIFIER<$b> NUMBER<1> CHARACTER<'$'>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_C, examples);
}

static void in_c_a_literal_includes_its_prefix(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("L\"a\" u8'a' U\"\" u8x\"a\" l'a' \"a\"_b",
                "STRING<L\"a\"> CHARACTER<u8'a'> STRING<U\"\"> IDENTIFIER<u8x> STRING<\"a\"> "
                "IDENTIFIER<l> CHARACTER<'a'> STRING<\"a\"> IDENTIFIER<_b>"),
        EXAMPLE("'\\'' '\"' \"\\\\\" \"/*\" \"//\" 'ab'",
                "CHARACTER<'\\''> CHARACTER<'\"'> STRING<\"\\\\\"> STRING<\"/*\"> "
                "STRING<\"//\"> CHARACTER<'ab'>"),
        EXAMPLE("R\"(a\\)\" u8R\"x()\")x\" R\"(\n)\" aR\"(\"",
                "STRING<R\"(a\\)\"> STRING<u8R\"x()\")x\"> STRING<R\"(\n)\"> IDENTIFIER<aR> "
                "STRING<\"(\">"),
        EXAMPLE("/*/ */ /**/ /* /* */ */",
                "BLOCK_COMMENT</*/ */> BLOCK_COMMENT</**/> BLOCK_COMMENT</* /* */> * /"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_C, examples);
}

static void in_cpp_literals_take_suffixes_but_not_macros(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("\"a\"_b \"a\"s \"a\"sv 'a'_c 'a's 1_km R\"(a)\"_d",
                "STRING<\"a\"_b> STRING<\"a\"s> STRING<\"a\"sv> CHARACTER<'a'_c> CHARACTER<'a'> "
                "IDENTIFIER<s> NUMBER<1_km> STRING<R\"(a)\"_d>"),
        EXAMPLE("\"%\"PRIu64\"a\" \"a\"min \"a\"mins \"a\"\303\251",
                "STRING<\"%\"> IDENTIFIER<PRIu64> STRING<\"a\"> STRING<\"a\"min> STRING<\"a\"> "
                "IDENTIFIER<mins> STRING<\"a\"\303\251>"),
        EXAMPLE("LR\"0123456789abcdef(a)0123456789abcdef\"",
                "STRING<LR\"0123456789abcdef(a)0123456789abcdef\">"),
        EXAMPLE("\"a\"_b$c \"a\"$ \"a\"s$ \"a\"_\\\nb",
                "STRING<\"a\"_b> IDENTIFIER<$c> STRING<\"a\"> IDENTIFIER<$> STRING<\"a\"s> "
                "IDENTIFIER<$> STRING<\"a\"_\\\nb>"),
        EXAMPLE("R\"(a\\\n)\" 1p+2 0x1p+2",
                "STRING<R\"(a\\\n)\"> NUMBER<1p> + NUMBER<2> NUMBER<0x1p+2>"),
        EXAMPLE("a<=>b ->* .* ...* a<::b>> <=>=",
                "IDENTIFIER<a> <=> IDENTIFIER<b> ->* .* ... * IDENTIFIER<a> < :: IDENTIFIER<b> "
                ">> <=> ="),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_CPP, examples);
}

static void in_java_unicode_escapes_are_read_before_tokens(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("\\u0069f \\uuu0061b a\\u0062 1\\u0032 +\\u003d a\\u0020b",
                "if<\\u0069f> IDENTIFIER<\\uuu0061b> IDENTIFIER<a\\u0062> NUMBER<1\\u0032> "
                "+=<+\\u003d> IDENTIFIER<a> IDENTIFIER<b>"),
        EXAMPLE("\\u0022a\\u0022 \"\\\\u0022\" '\\u005c'' \"\\u005c\"\"",
                "STRING<\\u0022a\\u0022> STRING<\"\\\\u0022\"> CHARACTER<'\\u005c''> "
                "STRING<\"\\u005c\"\">"),
        EXAMPLE("a /* \\\\u002a/ */ // \\\\u000a b",
                "IDENTIFIER<a> BLOCK_COMMENT</* \\\\u002a/ */> LINE_COMMENT<// \\\\u000a b>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVA, examples);
}

static void in_java_text_blocks_span_lines(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("\"\"\"\na\"b\"\"c\\\"\"\"\n\"\"\" \"\"",
                "STRING<\"\"\"\na\"b\"\"c\\\"\"\"\n\"\"\"> STRING<\"\">"),
        EXAMPLE("\"\"\" \r\n// a\\\n\"\"\"+\"\"",
                "STRING<\"\"\" \r\n// a\\\n\"\"\"> + STRING<\"\">"),
        EXAMPLE("'\"' '\\'' \"\\\\\" \"/*\"",
                "CHARACTER<'\"'> CHARACTER<'\\''> STRING<\"\\\\\"> STRING<\"/*\">"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVA, examples);
}

static void in_java_numbers_and_operators_end_where_javac_ends_them(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("1_000L 0x1.8p-3f 0b1_0 1.e3 1.f .5d 0xe+1 1..2 1a 017",
                "NUMBER<1_000L> NUMBER<0x1.8p-3f> NUMBER<0b1_0> NUMBER<1.e3> NUMBER<1.f> "
                "NUMBER<.5d> NUMBER<0xe> + NUMBER<1> NUMBER<1.> NUMBER<.2> NUMBER<1> "
                "IDENTIFIER<a> NUMBER<017>"),
        EXAMPLE("a>>>=b >>>> ->:: ... @a",
                "IDENTIFIER<a> >>>= IDENTIFIER<b> >>> > -> :: ... @ IDENTIFIER<a>"),
        EXAMPLE("_ $a \303\251\342\202\254 var record\fa\rb // c\rd",
                "IDENTIFIER<_> IDENTIFIER<$a> IDENTIFIER<\303\251\342\202\254> IDENTIFIER<var> "
                "IDENTIFIER<record> IDENTIFIER<a> IDENTIFIER<b> LINE_COMMENT<// c> "
                "IDENTIFIER<d>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVA, examples);
}

static void in_java_ignorable_characters_do_not_hide_a_keyword(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("if\302\255 i\001f do\342\200\213 i\\u0000f if\303\251",
                "if<if\302\255> if<i\001f> do<do\342\200\213> if<i\\u0000f> "
                "IDENTIFIER<if\303\251>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVA, examples);
}

static void in_go_numbers_end_where_their_grammar_does(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("0x1.8p-3 0o17 0b1 1_0 1.e3i .5 0xe+1 1..2 1a 0X_f",
                "NUMBER<0x1.8p-3> NUMBER<0o17> NUMBER<0b1> NUMBER<1_0> NUMBER<1.e3i> NUMBER<.5> "
                "NUMBER<0xe> + NUMBER<1> NUMBER<1.> NUMBER<.2> NUMBER<1> IDENTIFIER<a> "
                "NUMBER<0X_f>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_GO, examples);
}

static void in_go_a_raw_string_hides_everything_and_only_lf_ends_a_line(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("`a\\` `\"\n//` '`' '\\'' \"\\\\\" \"/*\"",
                "STRING<`a\\`> STRING<`\"\n//`> CHARACTER<'`'> CHARACTER<'\\''> "
                "STRING<\"\\\\\"> STRING<\"/*\">"),
        EXAMPLE("// a\rb\r\nc\rd \"\r\"",
                "LINE_COMMENT<// a\rb> IDENTIFIER<c> IDENTIFIER<d> STRING<\"\r\">"),
        EXAMPLE("/* /* */ */ \344\270\226\347\225\214 a\331\243",
                "BLOCK_COMMENT</* /* */> * / IDENTIFIER<\344\270\226\347\225\214> "
                "IDENTIFIER<a\331\243>"),
        EXAMPLE("a<-b &^= &^^ <<- := ... a--->b",
                "IDENTIFIER<a> <- IDENTIFIER<b> &^= &^ ^ << - := ... IDENTIFIER<a> -- - > "
                "IDENTIFIER<b>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_GO, examples);
}

static void in_rust_a_quote_starts_a_lifetime_or_a_character(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("'a 'a' 'static '_ '\\'' '\"' b'a' '\303\251' '\303\251 '\\u{41}'",
                "LIFETIME<'a> CHARACTER<'a'> LIFETIME<'static> LIFETIME<'_> CHARACTER<'\\''> "
                "CHARACTER<'\"'> CHARACTER<b'a'> CHARACTER<'\303\251'> LIFETIME<'\303\251> "
                "CHARACTER<'\\u{41}'>"),
        EXAMPLE("<'a,'b>(&'a T) 'r#a '/' ' ' 'a:",
                "< LIFETIME<'a> , LIFETIME<'b> > ( & LIFETIME<'a> IDENTIFIER<T> ) "
                "LIFETIME<'r#a> CHARACTER<'/'> CHARACTER<' '> LIFETIME<'a> :"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_RUST, examples);
}

static void in_rust_a_point_belongs_to_a_number_unless_a_point_or_a_word_follows(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("1..2 1..=2 1. 1.a 1.e3 1.0e-3f32 a.0.1 1._a",
                "NUMBER<1> .. NUMBER<2> NUMBER<1> ..= NUMBER<2> NUMBER<1.> NUMBER<1> . "
                "IDENTIFIER<a> NUMBER<1> . IDENTIFIER<e3> NUMBER<1.0e-3f32> IDENTIFIER<a> . "
                "NUMBER<0.1> NUMBER<1> . IDENTIFIER<_a>"),
        EXAMPLE("0xfu8 0b1_ 1_u8 0xe+1 .5 0B1",
                "NUMBER<0xfu8> NUMBER<0b1_> NUMBER<1_u8> NUMBER<0xe> + NUMBER<1> . NUMBER<5> "
                "NUMBER<0B1>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_RUST, examples);
}

static void in_rust_strings_span_lines_and_comments_nest(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("\"a\n\\\"\" b\"a\" c\"a\" \"a\"b r\"\\\" br#\"a\"b\"# cr##\"\"#\"##",
                "STRING<\"a\n\\\"\"> STRING<b\"a\"> STRING<c\"a\"> STRING<\"a\"b> "
                "STRING<r\"\\\"> STRING<br#\"a\"b\"#> STRING<cr##\"\"#\"##>"),
        EXAMPLE("r#if r#\"a\"## ar\"a\"",
                "IDENTIFIER<r#if> STRING<r#\"a\"#> # IDENTIFIER<ar> STRING<\"a\">"),
        EXAMPLE("/* /* */ */ /*/ */ /**/ /*/**/*/ /***/",
                "BLOCK_COMMENT</* /* */ */> BLOCK_COMMENT</*/ */> BLOCK_COMMENT</**/> "
                "BLOCK_COMMENT</*/**/*/> BLOCK_COMMENT</***/>"),
        EXAMPLE("// a\rb\r\nc\fd\342\200\250e",
                "LINE_COMMENT<// a\rb> IDENTIFIER<c> IDENTIFIER<d> IDENTIFIER<e>"),
        EXAMPLE("a<-b ->=> ::: .... <<== &&& $a #[b]",
                "IDENTIFIER<a> <- IDENTIFIER<b> -> => :: : ... . <<= = && & $ IDENTIFIER<a> # [ "
                "IDENTIFIER<b> ]"),
        EXAMPLE_AT_START("#![a]", "# ! [ IDENTIFIER<a> ]"),
        EXAMPLE_AT_START("#! /**/ [a]", "# ! BLOCK_COMMENT</**/> [ IDENTIFIER<a> ]"),
        EXAMPLE_AT_START("#!/bin/a\nb", "SCRIPT_TAG<#!/bin/a> IDENTIFIER<b>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_RUST, examples);
}

static void in_python_a_string_includes_its_prefix(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("r'\\'' Rb\"a\" bR'' u'a' ur'a' bb'a' if'a'",
                "STRING<r'\\''> STRING<Rb\"a\"> STRING<bR''> STRING<u'a'> IDENTIFIER<ur> "
                "STRING<'a'> IDENTIFIER<bb> STRING<'a'> if STRING<'a'>"),
        EXAMPLE("\"\"\"a\"b\"\"\n#\"\"\" \"\"'' \"a\\\nb\" \"a\\\r\nb\" '#'",
                "STRING<\"\"\"a\"b\"\"\n#\"\"\"> STRING<\"\"> STRING<''> STRING<\"a\\\nb\"> "
                "STRING<\"a\\\r\nb\"> STRING<'#'>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_PYTHON, examples);
}

static void in_python_the_fields_of_an_f_string_are_code(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("f\"a{b}c\" f'' F'{{a}}' f\"{{{a}}}\"",
                "TEMPLATE<f\"a> { IDENTIFIER<b> } TEMPLATE<c\"> TEMPLATE<f''> "
                "TEMPLATE<F'{{a}}'> TEMPLATE<f\"{{> { IDENTIFIER<a> } TEMPLATE<}}\">"),
        EXAMPLE("f\"{a!r:>{b}.{c}}\" f\"{a=}\" f\"{a!=b}\"",
                "TEMPLATE<f\"> { IDENTIFIER<a> ! IDENTIFIER<r> : TEMPLATE<>> { IDENTIFIER<b> } "
                "TEMPLATE<.> { IDENTIFIER<c> } } TEMPLATE<\"> TEMPLATE<f\"> { IDENTIFIER<a> = } "
                "TEMPLATE<\"> TEMPLATE<f\"> { IDENTIFIER<a> != IDENTIFIER<b> } TEMPLATE<\">"),
        EXAMPLE("f\"{f\"{a}\"}\" f\"{\"}\"}\" f'{ {a:b}[c:d] }'",
                "TEMPLATE<f\"> { TEMPLATE<f\"> { IDENTIFIER<a> } TEMPLATE<\"> } TEMPLATE<\"> "
                "TEMPLATE<f\"> { STRING<\"}\"> } TEMPLATE<\"> TEMPLATE<f'> { { IDENTIFIER<a> "
                ": IDENTIFIER<b> } [ IDENTIFIER<c> : IDENTIFIER<d> ] } TEMPLATE<'>"),
        EXAMPLE("f\"{a:=1}\" f\"{(a:=1)}\" f\"{a:#x}\" f\"{a:}\"",
                "TEMPLATE<f\"> { IDENTIFIER<a> : TEMPLATE<=1> } TEMPLATE<\"> TEMPLATE<f\"> { ( "
                "IDENTIFIER<a> := NUMBER<1> ) } TEMPLATE<\"> TEMPLATE<f\"> { IDENTIFIER<a> : "
                "TEMPLATE<#x> } TEMPLATE<\"> TEMPLATE<f\"> { IDENTIFIER<a> : } TEMPLATE<\">"),
        EXAMPLE("f\"\\N{DIGIT ONE}{a}\" rf\"\\N{a}\" f\"\\{a}\"",
                "TEMPLATE<f\"\\N{DIGIT ONE}> { IDENTIFIER<a> } TEMPLATE<\"> TEMPLATE<rf\"\\N> { "
                "IDENTIFIER<a> } TEMPLATE<\"> TEMPLATE<f\"\\> { IDENTIFIER<a> } TEMPLATE<\">"),
        EXAMPLE("f\"\"\"{a # }\n}\"{b:\n}\"\"\"",
                "TEMPLATE<f\"\"\"> { IDENTIFIER<a> LINE_COMMENT<# }> } TEMPLATE<\"> { "
                "IDENTIFIER<b> : TEMPLATE<\n> } TEMPLATE<\"\"\">"),
        EXAMPLE("f\"{a\n}\" f\"{a:{b:{c}}}\" f\"{a:'}\"",
                "TEMPLATE<f\"> { IDENTIFIER<a> } TEMPLATE<\"> TEMPLATE<f\"> { IDENTIFIER<a> : { "
                "IDENTIFIER<b> : { IDENTIFIER<c> } } } TEMPLATE<\"> TEMPLATE<f\"> { "
                "IDENTIFIER<a> : TEMPLATE<'> } TEMPLATE<\">"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_PYTHON, examples);
}

static void in_python_numbers_and_operators_end_where_tokenize_ends_them(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("1_0 0xe+1 0o7 1.e3j .5 1..a 1if 1else 1.5E-3",
                "NUMBER<1_0> NUMBER<0xe> + NUMBER<1> NUMBER<0o7> NUMBER<1.e3j> NUMBER<.5> "
                "NUMBER<1.> . IDENTIFIER<a> NUMBER<1> if NUMBER<1> else NUMBER<1.5E-3>"),
        EXAMPLE("a//b **= //= -> := @= <> ... .. ....",
                "IDENTIFIER<a> // IDENTIFIER<b> **= //= -> := @= < > ... . . ... ."),
        EXAMPLE("a \\\nb\fc \303\251 # d\r\ne",
                "IDENTIFIER<a> IDENTIFIER<b> IDENTIFIER<c> IDENTIFIER<\303\251> "
                "LINE_COMMENT<# d> IDENTIFIER<e>"),
        EXAMPLE("#!a\nmatch", "LINE_COMMENT<#!a> IDENTIFIER<match>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_PYTHON, examples);
}

static void in_javascript_a_slash_after_an_operand_divides(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("a / b / c; (a) / b / c; a[0] / b / c",
                "IDENTIFIER<a> / IDENTIFIER<b> / IDENTIFIER<c> ; ( IDENTIFIER<a> ) / "
                "IDENTIFIER<b> / IDENTIFIER<c> ; IDENTIFIER<a> [ NUMBER<0> ] / IDENTIFIER<b> / "
                "IDENTIFIER<c>"),
        EXAMPLE("a++ / b / c; 1. / b / c; \"a\" / b / `c` / d",
                "IDENTIFIER<a> ++ / IDENTIFIER<b> / IDENTIFIER<c> ; NUMBER<1.> / IDENTIFIER<b> "
                "/ IDENTIFIER<c> ; STRING<\"a\"> / IDENTIFIER<b> / TEMPLATE<`c`> / "
                "IDENTIFIER<d>"),
        EXAMPLE("this / a / b; a.in / b / c; a?.if / b / c",
                "this / IDENTIFIER<a> / IDENTIFIER<b> ; IDENTIFIER<a> . in / IDENTIFIER<b> / "
                "IDENTIFIER<c> ; IDENTIFIER<a> ?. if / IDENTIFIER<b> / IDENTIFIER<c>"),
        EXAMPLE("a /* b */ / c // d\n/ e",
                "IDENTIFIER<a> BLOCK_COMMENT</* b */> / IDENTIFIER<c> LINE_COMMENT<// d> / "
                "IDENTIFIER<e>"),
        EXAMPLE("a.if(b) / c / d; await (a) / b / c",
                "IDENTIFIER<a> . if ( IDENTIFIER<b> ) / IDENTIFIER<c> / IDENTIFIER<d> ; await ( "
                "IDENTIFIER<a> ) / IDENTIFIER<b> / IDENTIFIER<c>"),
        EXAMPLE("a?b:{}/2", "IDENTIFIER<a> ? IDENTIFIER<b> : { } / NUMBER<2>"),
        EXAMPLE("a = {}\n/ 2\n/b", "IDENTIFIER<a> = { } / NUMBER<2> / IDENTIFIER<b>"),
        EXAMPLE("a = {} / b / c; a /= b / c; of / b / c",
                "IDENTIFIER<a> = { } / IDENTIFIER<b> / IDENTIFIER<c> ; IDENTIFIER<a> /= "
                "IDENTIFIER<b> / IDENTIFIER<c> ; IDENTIFIER<of> / IDENTIFIER<b> / IDENTIFIER<c>"),
        EXAMPLE("\303\251in / a / b; let / a / b",
                "IDENTIFIER<\303\251in> / IDENTIFIER<a> / IDENTIFIER<b> ; let / IDENTIFIER<a> / "
                "IDENTIFIER<b>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVASCRIPT, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TYPESCRIPT, examples);
}

static void in_javascript_a_slash_elsewhere_starts_a_regular_expression(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("/a/g; b = /[/]\\//; c(/=/, !/\"/)",
                "REGEX</a/g> ; IDENTIFIER<b> = REGEX</[/]\\//> ; IDENTIFIER<c> ( REGEX</=/> , ! "
                "REGEX</\"/> )"),
        EXAMPLE("if (a(b)) /c/; else /d/; while (a) /b/",
                "if ( IDENTIFIER<a> ( IDENTIFIER<b> ) ) REGEX</c/> ; else REGEX</d/> ; while ( "
                "IDENTIFIER<a> ) REGEX</b/>"),
        EXAMPLE("typeof /a/; [.../b/]; a + /b/; a / /b/",
                "typeof REGEX</a/> ; [ ... REGEX</b/> ] ; IDENTIFIER<a> + REGEX</b/> ; "
                "IDENTIFIER<a> / REGEX</b/>"),
        EXAMPLE("{} /a/; a = // b\n/c/",
                "{ } REGEX</a/> ; IDENTIFIER<a> = LINE_COMMENT<// b> REGEX</c/>"),
        EXAMPLE("{}\n/ a/; {}\n/=/", "{ } REGEX</ a/> ; { } REGEX</=/>"),
        EXAMPLE("for await (a of b) /c/",
                "for await ( IDENTIFIER<a> IDENTIFIER<of> IDENTIFIER<b> ) REGEX</c/>"),
        EXAMPLE("for (a of /b/); for ([a]of/b/);",
                "for ( IDENTIFIER<a> IDENTIFIER<of> REGEX</b/> ) ; for ( [ IDENTIFIER<a> ] "
                "IDENTIFIER<of> REGEX</b/> ) ;"),
        EXAMPLE("a;\302\240typeof /b/; delete /c/.d",
                "IDENTIFIER<a> ; typeof REGEX</b/> ; delete REGEX</c/> . IDENTIFIER<d>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVASCRIPT, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TYPESCRIPT, examples);
}

static void in_javascript_the_code_in_a_template_is_lexed(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("`a${b}c${{d}}` + `\\${\\`$`",
                "TEMPLATE<`a${> IDENTIFIER<b> TEMPLATE<}c${> { IDENTIFIER<d> } TEMPLATE<}`> + "
                "TEMPLATE<`\\${\\`$`>"),
        EXAMPLE("`${`${/}/}`}\n${\"}\"/*}*/}`",
                "TEMPLATE<`${> TEMPLATE<`${> REGEX</}/> TEMPLATE<}`> TEMPLATE<}\n${> "
                "STRING<\"}\"> BLOCK_COMMENT</*}*/> TEMPLATE<}`>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVASCRIPT, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TYPESCRIPT, examples);
}

static void in_javascript_jsx_text_is_trimmed_and_angles_in_tags_stand_alone(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("<a b-c=\"\\\" d={e>>f} {...g}> it's // h {i}\n</a>",
                "< IDENTIFIER<a> IDENTIFIER<b-c> = STRING<\"\\\"> IDENTIFIER<d> = { "
                "IDENTIFIER<e> >> IDENTIFIER<f> } { ... IDENTIFIER<g> } > JSX_TEXT<it's // h> { "
                "IDENTIFIER<i> } < / IDENTIFIER<a> >"),
        EXAMPLE("<><a.b/><c:d /* e */></c:d>=</>",
                "< > < IDENTIFIER<a> . IDENTIFIER<b> / > < IDENTIFIER<c> : IDENTIFIER<d> "
                "BLOCK_COMMENT</* e */> > < / IDENTIFIER<c> : IDENTIFIER<d> > JSX_TEXT<=> < / >"),
        EXAMPLE("<a b=<c/> class='\n'>{/* d */}{<e/>}</a>",
                "< IDENTIFIER<a> IDENTIFIER<b> = < IDENTIFIER<c> / > class = STRING<'\n'> > { "
                "BLOCK_COMMENT</* d */> } { < IDENTIFIER<e> / > } < / IDENTIFIER<a> >"),
        EXAMPLE("a < b > c; a<<b; f(<B>(c)</B>, <b>(c: d):</b>)",
                "IDENTIFIER<a> < IDENTIFIER<b> > IDENTIFIER<c> ; IDENTIFIER<a> << IDENTIFIER<b> "
                "; IDENTIFIER<f> ( < IDENTIFIER<B> > JSX_TEXT<(c)> < / IDENTIFIER<B> > , < "
                "IDENTIFIER<b> > JSX_TEXT<(c: d):> < / IDENTIFIER<b> > )"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVASCRIPT, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
}

static void in_javascript_words_numbers_and_operators_end_where_the_parser_ends_them(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("1_0n + 0xe+1 + 1.e3 + 1..a + .5; a?.5:b?.c",
                "NUMBER<1_0n> + NUMBER<0xe> + NUMBER<1> + NUMBER<1.e3> + NUMBER<1.> . "
                "IDENTIFIER<a> + NUMBER<.5> ; IDENTIFIER<a> ? NUMBER<.5> : IDENTIFIER<b> ?. "
                "IDENTIFIER<c>"),
        EXAMPLE("a >>>= b ?\?= c ** d !== e",
                "IDENTIFIER<a> >>>= IDENTIFIER<b> ?\?= IDENTIFIER<c> ** IDENTIFIER<d> !== "
                "IDENTIFIER<e>"),
        EXAMPLE("$a\302\240+\\u0061b+a\\u{62}+\303\251; this.#if",
                "IDENTIFIER<$a> + IDENTIFIER<\\u0061b> + IDENTIFIER<a\\u{62}> + "
                "IDENTIFIER<\303\251> ; this . IDENTIFIER<#if>"),
        EXAMPLE("a\f// b\342\200\250c // d\re",
                "IDENTIFIER<a> LINE_COMMENT<// b> IDENTIFIER<c> LINE_COMMENT<// d> "
                "IDENTIFIER<e>"),
        EXAMPLE("a // b\342\200\250c", "IDENTIFIER<a> LINE_COMMENT<// b> IDENTIFIER<c>"),
        EXAMPLE_AT_START("#!a\n/b/", "SCRIPT_TAG<#!a> REGEX</b/>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_JAVASCRIPT, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
    CHECK_EXAMPLES(RF_LANGUAGE_TYPESCRIPT, examples);
}

static void in_typescript_an_angle_is_never_jsx(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("a = <T>b; let c: A<B<C>>= d",
                "IDENTIFIER<a> = < IDENTIFIER<T> > IDENTIFIER<b> ; let IDENTIFIER<c> : "
                "IDENTIFIER<A> < IDENTIFIER<B> < IDENTIFIER<C> >>= IDENTIFIER<d>"),
        EXAMPLE("a! / b / c; a = !/b/; a as const / b / c",
                "IDENTIFIER<a> ! / IDENTIFIER<b> / IDENTIFIER<c> ; IDENTIFIER<a> = ! REGEX</b/> "
                "; IDENTIFIER<a> IDENTIFIER<as> const / IDENTIFIER<b> / IDENTIFIER<c>"),
        EXAMPLE("f<<T>() => T>(); @a class B {}",
                "IDENTIFIER<f> << IDENTIFIER<T> > ( ) => IDENTIFIER<T> > ( ) ; @ IDENTIFIER<a> "
                "class IDENTIFIER<B> { }"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_TYPESCRIPT, examples);
}

static void in_tsx_type_parameters_open_no_element(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("a = <T,>(b) => c; a = <T extends U>(b) => c",
                "IDENTIFIER<a> = < IDENTIFIER<T> , > ( IDENTIFIER<b> ) => IDENTIFIER<c> ; "
                "IDENTIFIER<a> = < IDENTIFIER<T> extends IDENTIFIER<U> > ( IDENTIFIER<b> ) => "
                "IDENTIFIER<c>"),
        EXAMPLE("a = <const T,>(b) => c; a = <T = U,>(b) => c",
                "IDENTIFIER<a> = < const IDENTIFIER<T> , > ( IDENTIFIER<b> ) => IDENTIFIER<c> ; "
                "IDENTIFIER<a> = < IDENTIFIER<T> = IDENTIFIER<U> , > ( IDENTIFIER<b> ) => "
                "IDENTIFIER<c>"),
        EXAMPLE("type A = <T>(b: T) => T; type B = { <T>(): T }",
                "IDENTIFIER<type> IDENTIFIER<A> = < IDENTIFIER<T> > ( IDENTIFIER<b> : "
                "IDENTIFIER<T> ) => IDENTIFIER<T> ; IDENTIFIER<type> IDENTIFIER<B> = { < "
                "IDENTIFIER<T> > ( ) : IDENTIFIER<T> }"),
        EXAMPLE("type A = <t> (b) => t; type B = <T=U>() => T",
                "IDENTIFIER<type> IDENTIFIER<A> = < IDENTIFIER<t> > ( IDENTIFIER<b> ) => "
                "IDENTIFIER<t> ; IDENTIFIER<type> IDENTIFIER<B> = < IDENTIFIER<T> = "
                "IDENTIFIER<U> > ( ) => IDENTIFIER<T>"),
        EXAMPLE("class A { delete<T>(b) {} catch<T>(b) {} }",
                "class IDENTIFIER<A> { delete < IDENTIFIER<T> > ( IDENTIFIER<b> ) { } catch < "
                "IDENTIFIER<T> > ( IDENTIFIER<b> ) { } }"),
        EXAMPLE("a = function* <T>(b) {}; type A = new <T>(b) => T",
                "IDENTIFIER<a> = function * < IDENTIFIER<T> > ( IDENTIFIER<b> ) { } ; "
                "IDENTIFIER<type> IDENTIFIER<A> = new < IDENTIFIER<T> > ( IDENTIFIER<b> ) => "
                "IDENTIFIER<T>"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
}

static void in_tsx_a_tag_can_have_type_arguments(void **state) {
    (void)state;
    static const struct example examples[] = {
        EXAMPLE("<A<B<C>> d=\"e\">f</A>",
                "< IDENTIFIER<A> < IDENTIFIER<B> < IDENTIFIER<C> > > IDENTIFIER<d> = "
                "STRING<\"e\"> > JSX_TEXT<f> < / IDENTIFIER<A> >"),
        EXAMPLE("<A<() => B> extends />; <T extends>a</T>",
                "< IDENTIFIER<A> < ( ) => IDENTIFIER<B> > extends / > ; < IDENTIFIER<T> extends "
                "> JSX_TEXT<a> < / IDENTIFIER<T> >"),
    };
    CHECK_EXAMPLES(RF_LANGUAGE_TSX, examples);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_c_a_splice_can_stand_inside_any_token),
        cmocka_unit_test(in_c_nothing_is_preprocessed_and_there_are_no_digraphs),
        cmocka_unit_test(in_c_a_number_takes_in_letters_points_and_separators),
        cmocka_unit_test(in_c_a_literal_includes_its_prefix),
        cmocka_unit_test(in_cpp_literals_take_suffixes_but_not_macros),
        cmocka_unit_test(in_java_unicode_escapes_are_read_before_tokens),
        cmocka_unit_test(in_java_text_blocks_span_lines),
        cmocka_unit_test(in_java_numbers_and_operators_end_where_javac_ends_them),
        cmocka_unit_test(in_java_ignorable_characters_do_not_hide_a_keyword),
        cmocka_unit_test(in_go_numbers_end_where_their_grammar_does),
        cmocka_unit_test(in_go_a_raw_string_hides_everything_and_only_lf_ends_a_line),
        cmocka_unit_test(in_rust_a_quote_starts_a_lifetime_or_a_character),
        cmocka_unit_test(in_rust_a_point_belongs_to_a_number_unless_a_point_or_a_word_follows),
        cmocka_unit_test(in_rust_strings_span_lines_and_comments_nest),
        cmocka_unit_test(in_python_a_string_includes_its_prefix),
        cmocka_unit_test(in_python_the_fields_of_an_f_string_are_code),
        cmocka_unit_test(in_python_numbers_and_operators_end_where_tokenize_ends_them),
        cmocka_unit_test(in_javascript_a_slash_after_an_operand_divides),
        cmocka_unit_test(in_javascript_a_slash_elsewhere_starts_a_regular_expression),
        cmocka_unit_test(in_javascript_the_code_in_a_template_is_lexed),
        cmocka_unit_test(in_javascript_jsx_text_is_trimmed_and_angles_in_tags_stand_alone),
        cmocka_unit_test(in_javascript_words_numbers_and_operators_end_where_the_parser_ends_them),
        cmocka_unit_test(in_typescript_an_angle_is_never_jsx),
        cmocka_unit_test(in_tsx_type_parameters_open_no_element),
        cmocka_unit_test(in_tsx_a_tag_can_have_type_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
