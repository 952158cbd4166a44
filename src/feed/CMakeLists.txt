target_sources(ringfeed_objects PRIVATE batch_pool.c column_stage.c config.c daemon.c
  embedded.c feed.c language_choice.c origin_guess.c readiness.c remote.c reset_guess.c)
