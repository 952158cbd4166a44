target_sources(ringfeed_objects PRIVATE
  buffer.c escape.c hash_list.c json.c number.c path.c pipeline.c stopwatch.c system.c)
