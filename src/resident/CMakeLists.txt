# Not part of libringfeed: only a daemon holds trees in memory.
target_sources(ringfeed_internal PRIVATE
  # Watched trees, from the disk in.
  resident.c watch_index.c events.c refresh.c node.c store.c
  # A request for a watched tree.
  request.c cursor.c snapshot.c source.c job.c)
