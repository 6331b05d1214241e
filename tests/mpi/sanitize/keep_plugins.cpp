// LeakSanitizer looks only at exit. If Open MPI has unloaded its plugins by then, what they held
// counts as lost, and has no library's name that tests/leaks.txt could list.
extern "C" [[gnu::visibility("default")]] int dlclose(void* /*library*/) { return 0; }
