target_sources(ringfeed_objects PRIVATE config.c embedded.c feed.c remote.c)
