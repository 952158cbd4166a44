target_sources(ringfeed_objects PRIVATE batch_pool.c config.c embedded.c feed.c language_choice.c remote.c)
