target_sources(ringfeed_objects PRIVATE directory.c file_status.c iterator.c mounts.c staged_file.c traits.c)
