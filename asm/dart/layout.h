// What the assembly knows of the C declarations. An assembler reads neither structs nor enums, so
// the numbers are repeated here, and layout.c fails to compile if one is wrong.

#pragma once

#define LEXER_SOURCE 0
#define LEXER_SIZE 8
#define LEXER_POSITION 12
#define LEXER_MODE 16
#define LEXER_QUOTE 20
#define LEXER_DEPTH 24
#define LEXER_OPEN 32
#define OPEN_BRACES 0
#define OPEN_QUOTE 4
#define OPEN_SHIFT 3
#define MAX_NESTING 1024

#define IN_CODE 0
#define IN_TEXT 1
#define AT_DOLLAR 2
#define AT_NAME 3
#define TRIPLE_BIT 7

#define SPACE_BIT 0
#define LETTER_BIT 1
#define DIGIT_BIT 2
#define HEX_BIT 4
#define OPERATOR_BIT 5
#define QUOTE_BIT 6

#define OPERATOR_FINAL_BIT 7
#define OPERATOR_ROW_SHIFT 4
#define SLOT_BITS 9
#define SHORT_KINDS 4096
#define SHORT_MULTIPLIER 4608
#define SPELLING_SHIFT 4
#define SPELLING_LENGTH 15
#define KEYWORD_MAX 10

#define KIND_IDENTIFIER 1
#define KIND_STRING 2
#define KIND_INT 5
#define KIND_DOUBLE 6
#define KIND_HEXADECIMAL 7
#define KIND_WITH_SEPARATORS 3 // Added to a number's kind.
#define KIND_LINE_COMMENT 11
#define KIND_BLOCK_COMMENT 13
#define KIND_DOC 1 // Added to a comment's kind.
#define KIND_DOLLAR 36
#define KIND_DOLLAR_BRACE 105
#define ERROR_CHARACTER 224
#define ERROR_MISSING_DIGIT 226
#define ERROR_SEPARATOR 227
#define ERROR_DOLLAR 228
#define ERROR_OPEN_STRING 229
#define ERROR_OPEN_COMMENT 230
#define ERROR_OPEN_INTERPOLATION 231
#define ERROR_TOO_DEEP 232
