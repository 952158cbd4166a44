target_sources(ringfeed_objects PRIVATE
  list.c list_line.c listing.c named.c prefetch.c record_reader.c tree.c tree_job.c
  tree_node.c git/blobs.c git/process.c git/revision.c)
