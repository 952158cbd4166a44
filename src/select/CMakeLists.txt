target_sources(ringfeed_objects PRIVATE
  config.c filter.c ignore.c options.c pattern.c repository.c text.c tracked.c)
