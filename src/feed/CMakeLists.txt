target_sources(ringfeed_objects PRIVATE embedded.c feed.c order.c remote.c)
