# Not part of libringfeed: a daemon logs, and owns its process.
target_sources(ringfeed_internal PRIVATE
  # Clients, from the socket in.
  server.c listener.c systemd.c log.c session.c inbox.c
  # Watched trees, from the disk in.
  resident.c forest.c events.c refresh.c disk.c node.c store.c chain.c memory.c
  # A request for a watched tree.
  visit.c cursor.c mounts.c snapshot.c replay.c parcel.c)
