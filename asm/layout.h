// What the kernels know of the C declarations. An assembler reads neither structs nor enums, so the
// numbers are repeated here, and layout.c fails to compile if one is wrong.

#pragma once

#define LANE_STRIDE 56
#define PLANE_SIZE 16
#define MOST_TOKENS 2048

#define WINDOW_OFFSET 16
#define WINDOW_SIZE 24
#define ARRAYS_KIND 16

#define TABLES_FILTER 128
#define TABLES_MULTIPLIER 224
#define TABLES_SLASHES_KIND 232
#define TABLES_SLOTS 256
#define TABLES_LENGTHS 1280
#define TABLES_HEADS 1536
#define TABLES_TAILS 3584
#define TABLES_SLOT_BITS 10
