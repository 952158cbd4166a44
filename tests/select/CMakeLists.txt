ringfeed_test(select_selector selector_test.c)
ringfeed_test(select_pattern pattern_test.c)
ringfeed_fuzzer(ignore_fuzzer ignore_fuzzer.c)

ringfeed_fuzzer(git_config_fuzzer git_config_fuzzer.c memory_files.c)
ringfeed_fuzzer(git_index_fuzzer git_index_fuzzer.c memory_files.c)
if(RINGFEED_FUZZ)
  foreach(fuzzer git_config_fuzzer git_index_fuzzer)
    target_link_options(${fuzzer} PRIVATE
      LINKER:--wrap=text_read,--wrap=repository_real_path,--wrap=git_command_ask)
  endforeach()
endif()
