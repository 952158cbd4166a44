ringfeed_test(protocol_message message_test.c)
ringfeed_fuzzer(protocol_fuzzer protocol_fuzzer.c)
