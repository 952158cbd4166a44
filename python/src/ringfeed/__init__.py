"""Reads trees of source code fast, as bytes, Arrow tables, deduplicated datasets and tokens."""

from ringfeed import kinds
from ringfeed._arrow import Batch, BatchReader, Column, batches
from ringfeed._daemon import ChangeSet, ChangeStream, changes, unwatch, watch
from ringfeed._lexer import (
    FIRST_ERROR_KIND,
    LANGUAGES,
    Tokens,
    detect_language,
    lex,
    token_class,
    token_error,
    token_name,
    token_texts,
)
from ringfeed._native import VERSION
from ringfeed._option_table import Options
from ringfeed._parquet import Summary, to_parquet
from ringfeed._reader import Dropped, FeedWarning, FileReader, TaintedError, read
from ringfeed.kinds import TokenClass

__version__ = VERSION

__all__ = [
    "FIRST_ERROR_KIND",
    "LANGUAGES",
    "Batch",
    "BatchReader",
    "ChangeSet",
    "ChangeStream",
    "Column",
    "Dropped",
    "FeedWarning",
    "FileReader",
    "Options",
    "Summary",
    "TaintedError",
    "TokenClass",
    "Tokens",
    "batches",
    "changes",
    "detect_language",
    "kinds",
    "lex",
    "read",
    "to_parquet",
    "token_class",
    "token_error",
    "token_name",
    "token_texts",
    "unwatch",
    "watch",
]
