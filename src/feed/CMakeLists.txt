target_sources(ringfeed_objects PRIVATE batch_pool.c column_stage.c config.c embedded.c feed.c language_choice.c origin_guess.c remote.c)
