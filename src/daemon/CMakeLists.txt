# Not part of libringfeed: a daemon logs, and owns its process.
target_sources(ringfeed_internal PRIVATE
  inbox.c listener.c log.c memory.c server.c session.c systemd.c)
