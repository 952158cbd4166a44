target_sources(ringfeed_objects PRIVATE connection.c message.c request.c)
