// Linked as the command and the library are, to see what the toolchain allows. See bti.cmake.

int main(void) {
    return 0;
}
