"""Usage: keep_table.py DIRECTORY DATABASE

Keeps the SQLite table `files` equal to a working tree, until it is stopped. It needs a running
daemon. Each set of changes is one transaction with its cursor, so it may be killed at any moment.
A file that cannot be read stops it with an error, and the next run tries those changes again.
"""

import os
import sqlite3
import sys

import ringfeed

directory, database_path = sys.argv[1:]
database = sqlite3.connect(database_path)
database.executescript("""
    CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, content BLOB);
    CREATE TABLE IF NOT EXISTS progress (only INTEGER PRIMARY KEY, cursor TEXT);
""")
(cursor,) = database.execute("SELECT max(cursor) FROM progress").fetchone()

ringfeed.watch(directory)
for change in ringfeed.changes(directory, since=cursor, gitignore=True):
    with database:
        if change.reset:
            database.execute("DELETE FROM files")
        # A name need not be UTF-8, so it goes in as bytes.
        files = ((os.fsencode(path), content) for path, content in change.files)
        database.executemany("REPLACE INTO files VALUES (CAST(? AS TEXT), ?)", files)
        gone = ((os.fsencode(path),) for path in change.removed)
        database.executemany("DELETE FROM files WHERE path = CAST(? AS TEXT)", gone)
        database.execute("REPLACE INTO progress VALUES (1, ?)", (change.cursor,))
