target_sources(ringfeed_objects PRIVATE arena.c queue.c reader.c segment.c sink.c source.c)
