# Preloaded into the daemon by test_watch_races.py.
add_library(pause_watch MODULE pause_watch.c)
target_compile_options(pause_watch PRIVATE -fno-sanitize=all)
target_link_options(pause_watch PRIVATE -fno-sanitize=all)
