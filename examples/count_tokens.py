"""Usage: count_tokens.py SOURCE. Counts the tokens of the Dart files in a tree, archive or pack."""

import sys

import ringfeed

counts = [len(ringfeed.lex(data).kind) for _, data in ringfeed.read(sys.argv[1], ext="dart")]
print(f"{len(counts)} files, {sum(counts)} tokens")
