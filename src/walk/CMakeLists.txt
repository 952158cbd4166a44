target_sources(ringfeed_objects PRIVATE
  listing.c named.c scout.c tree.c list.c input.c git.c git_blobs.c git_process.c)
