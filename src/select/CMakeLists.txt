target_sources(ringfeed_objects PRIVATE options.c)
