target_sources(ringfeed_objects PRIVATE
  activity.c buffer.c cpu_count.c escape.c hash_list.c json.c number.c path.c pipeline.c
  stopwatch.c system.c)
