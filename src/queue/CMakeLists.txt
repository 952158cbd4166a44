target_sources(ringfeed_objects PRIVATE
  arena.c column_work.c draft.c loan.c queue.c reader.c segment.c sink.c source.c)
