# Not part of libringfeed: only a daemon holds trees in memory.
target_sources(ringfeed_internal PRIVATE
  events.c keeper.c names.c node.c resident.c snapshot.c store.c watch_index.c
  refresh/commit.c refresh/file_check.c refresh/ignored_mounts.c refresh/path_watches.c
  refresh/refresh.c refresh/route.c refresh/visit.c
  request/changes.c request/cursor.c request/git_check.c request/job.c request/locate.c
  request/request.c request/snapshot_walk.c request/source.c request/waiting.c)
