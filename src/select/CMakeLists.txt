target_sources(ringfeed_objects PRIVATE
  filter.c options.c pattern.c text.c
  git/config.c git/ignore.c git/index.c git/repository.c)
