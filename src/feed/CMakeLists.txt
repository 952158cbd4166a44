file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(ringfeed_objects PRIVATE ${sources})
