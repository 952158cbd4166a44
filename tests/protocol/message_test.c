#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/system.h"
#include "protocol/message.h"
#include "queue/ring.h"

static int ends[2];
static struct packet packet;

static int set_up(void **state) {
    (void)state;
    return socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
}

static int tear_down(void **state) {
    (void)state;
    system_close(&ends[0]);
    system_close(&ends[1]);
    return 0;
}

static int pass(struct message sent, struct message *received) {
    assert_int_equal(message_send(ends[0], &sent, 0), 0);
    return message_receive(ends[1], received, &packet, 0);
}

static void the_layout_of_version_1_never_changes(void **state) {
    (void)state;
    assert_int_equal(sizeof(struct message_header), 16);
    assert_int_equal(MESSAGE_STATUS, 12);
    assert_int_equal(sizeof(struct ring_record), 56);
    assert_int_equal(sizeof(struct batch_descriptor), 32);
    assert_int_equal(offsetof(struct ring, released_count), 8320);
    assert_int_equal(offsetof(struct ring, end), 9728);
}

static void a_root_names_a_member_only_at_a_slash(void **state) {
    (void)state;
    for (uint32_t size = 0; size < 10; size++) {
        struct message root = {{MESSAGE_ROOT, 0, size, -ENOENT}, .text = "a.zip/b", .text_size = 7};
        assert_int_equal(pass(root, &root), size == 5 || size == 7 ? 0 : -EPROTO);
    }
}

static void a_descriptor_that_is_lost_on_the_way_is_an_error(void **state) {
    (void)state;
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, before.rlim_max});
    struct message ring = {.header.type = MESSAGE_RING, .fds = {STDERR_FILENO}, .fd_count = 1};
    int error = message_send(ends[0], &ring, 0);
    error = error ? error : message_receive(ends[1], &ring, &packet, 0);
    setrlimit(RLIMIT_NOFILE, &before);
    assert_int_equal(error, -EMFILE);
}

static void the_last_words_of_a_peer_that_read_nothing_arrive(void **state) {
    (void)state;
    struct message message = {.header = {.type = MESSAGE_REFUSED, .error = -EACCES}};
    message_send_wake(ends[1]);
    assert_int_equal(message_send(ends[0], &message, 0), 0);
    system_close(&ends[0]);
    assert_int_equal(message_receive(ends[1], &message, &packet, 0), 0);
    assert_int_equal(message.header.error, -EACCES);
    assert_int_equal(message_receive(ends[1], &message, &packet, 0), -EPIPE);
}

static void a_doorbell_that_nobody_answers_never_blocks(void **state) {
    (void)state;
    for (int i = 0; i < 10000; i++) {
        message_send_wake(ends[0]);
    }
    struct message message;
    assert_int_equal(message_receive(ends[1], &message, &packet, MSG_DONTWAIT), 0);
    assert_int_equal(message.header.type, MESSAGE_WAKE);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_layout_of_version_1_never_changes),
        TEST(a_root_names_a_member_only_at_a_slash),
        TEST(a_descriptor_that_is_lost_on_the_way_is_an_error),
        TEST(the_last_words_of_a_peer_that_read_nothing_arrive),
        TEST(a_doorbell_that_nobody_answers_never_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
