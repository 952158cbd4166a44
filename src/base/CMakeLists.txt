target_sources(ringfeed_objects PRIVATE
  activity.c buffer.c escape.c hash_list.c json.c number.c path.c pipeline.c processor.c
  stopwatch.c system.c)
