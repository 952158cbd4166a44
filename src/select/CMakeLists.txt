target_sources(ringfeed_objects PRIVATE
  archive_name.c option_table.c options.c pattern.c selector.c text.c
  git/attribute_file.c git/attributes.c git/command.c git/config.c git/config_condition.c
  git/environment.c git/ignore.c git/index.c git/memo.c git/repository.c)
