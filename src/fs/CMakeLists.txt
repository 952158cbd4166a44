target_sources(ringfeed_objects PRIVATE directory.c mounts.c staged_file.c)
