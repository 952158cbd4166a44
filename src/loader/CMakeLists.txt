target_sources(ringfeed_objects PRIVATE loader.c planner.c root.c)
