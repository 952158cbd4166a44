"""Usage: follower.py DATABASE COMMAND...

Applies what COMMAND, which has --events and --wait, prints to a table, for ever.
"""

import json
import sqlite3
import subprocess
import sys
import time


def apply(database, events):
    for event in events:
        if "reset" in event:
            database.execute("DELETE FROM files")
        elif "cursor" in event:
            database.execute(
                "UPDATE progress SET cursor = ?, answers = answers + 1", [event["cursor"]]
            )
        elif event.get("removed"):
            database.execute("DELETE FROM files WHERE path = ?", [event["path"]])
        else:
            database.execute("REPLACE INTO files VALUES (:path, :sha256)", event)


database = sqlite3.connect(sys.argv[1], timeout=60)
database.execute("PRAGMA synchronous = OFF")
while True:
    (cursor,) = database.execute("SELECT cursor FROM progress").fetchone()
    since = [f"--since={cursor}"] if cursor else []
    output = subprocess.run([*sys.argv[2:], *since], capture_output=True, check=False).stdout
    events = [json.loads(line) for line in output.splitlines()]
    if events and "cursor" in events[-1]:
        with database:
            apply(database, events)
    else:
        time.sleep(0.02)  # The daemon is down, or does not watch the tree.
