// What jemalloc takes from the executable.

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

extern "C" {

// Without a thread of its own it would keep freed memory for as long as the server is idle. Huge pages spare
// reads a walk of the page tables at each block. Every arena in use then holds a few MiB, so their number
// does not follow the number of cores. Memory past the threshold goes back to the kernel when it is freed; by
// default that is 8 MiB, and the kernel would clear new pages for each copy of each 10 MB value.
const char* malloc_conf =
    "background_thread:true,max_background_threads:1,thp:always,narenas:4,oversize_threshold:25165824";

// These stand in for the two functions that jemalloc calls as it starts and that faketime replaces. Operators
// try out skewed clocks with faketime, which allocates as it starts, so each would wait for the other.
int AllocatorClock(clockid_t clock, timespec* time) { return syscall(SYS_clock_gettime, clock, time); }

int AllocatorCondition(pthread_cond_t* condition, const pthread_condattr_t* /*always_null*/) {
  *condition = PTHREAD_COND_INITIALIZER;
  return 0;
}
}

namespace {

// jemalloc 5.3.0 makes its first arena before it takes the threshold from the options.
[[gnu::constructor]] void GiveFirstArenaItsThreshold() {
  size_t threshold = 0;
  size_t size = sizeof threshold;
  mallctl("opt.oversize_threshold", &threshold, &size, nullptr, 0);
  if (threshold != 0) mallctl("arena.0.oversize_threshold", nullptr, nullptr, &threshold, size);
}

}  // namespace
