target_sources(ringfeed_objects PRIVATE buffer.c)
