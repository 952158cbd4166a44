target_sources(ringfeed_objects PRIVATE
  activity.c buffer.c escape.c hash_list.c json.c number.c path.c pipeline.c stopwatch.c system.c
  machine/cgroup.c machine/processor.c)
