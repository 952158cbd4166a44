add_executable(ringfeed_command
  main.c command.c interrupt.c output.c progress.c reading.c lex/lexing.c lex/lex_file.c
  help/help_text.c cat.c count.c ingest.c ingest/ingestion.c ingest/ingest_output.c lex.c ls.c
  pack.c pack/packed_names.c serve.c status.c verify.c watch.c
  profile.c profile/advice.c profile/analysis.c profile/host.c profile/json.c profile/text.c)
target_link_libraries(ringfeed_command PRIVATE ringfeed_internal)
set_target_properties(ringfeed_command PROPERTIES
  OUTPUT_NAME ringfeed RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
