"""Loads many small files fast, as bytes or as Arrow tables, and lexes Dart."""

from ringfeed._arrow import Batch, BatchReader, Column, batches
from ringfeed._lexer import FIRST_ERROR_KIND, Tokens, lex, token_error, token_name
from ringfeed._native import VERSION
from ringfeed._option_table import Options
from ringfeed._reader import FeedWarning, FileReader, TaintedError, read

__version__ = VERSION

__all__ = [
    "FIRST_ERROR_KIND",
    "Batch",
    "BatchReader",
    "Column",
    "FeedWarning",
    "FileReader",
    "Options",
    "TaintedError",
    "Tokens",
    "batches",
    "lex",
    "read",
    "token_error",
    "token_name",
]
