target_sources(ringfeed_objects PRIVATE git.c git_blobs.c git_process.c input.c)
