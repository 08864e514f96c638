package main

/*
#include <sys/prctl.h>

// Whenever a Go program has work, its monitor thread wakes every 20 microseconds,
// which was a quarter of the CPU time of a send. Threads inherit their timer
// slack, so it must be set before the runtime starts that one.
__attribute__((constructor)) static void slacken_timers(void) { prctl(PR_SET_TIMERSLACK, 1000000); }
*/
import "C"
