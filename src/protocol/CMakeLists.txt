target_sources(ringfeed_objects PRIVATE connection.c control.c message.c request.c)
