target_sources(ringfeed_objects PRIVATE compressor.c duplicates.c frame_writer.c json_row.c line_output.c path_store.c)
