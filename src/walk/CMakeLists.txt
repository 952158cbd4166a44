target_sources(ringfeed_objects PRIVATE
  directory_prefetch.c list.c listing.c named.c record_reader.c tree.c
  git/blobs.c git/process.c git/revision.c)
