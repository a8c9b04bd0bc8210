// Preloaded, it moves the wall clock by the seconds held in the file that CLOCK_OFFSET names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define REAL(name) ({ static __typeof__(name) *real; real ? real : (real = dlsym(RTLD_NEXT, #name)); })

static long none, *offset = &none;

__attribute__((constructor)) static void map(void) {
    offset = mmap(0, sizeof *offset, PROT_READ, MAP_SHARED, open(getenv("CLOCK_OFFSET"), O_RDONLY), 0);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = REAL(clock_gettime)(clock, now);
    now->tv_sec += clock == CLOCK_REALTIME ? *offset : 0;
    return result;
}

// A deadline on the wall clock goes to the kernel, whose own has not moved.
#define UNMOVED(at) &(struct timespec){at->tv_sec - (at->tv_sec > 1000000000 ? *offset : 0), at->tv_nsec}

int sem_timedwait(sem_t *semaphore, const struct timespec *at) { return REAL(sem_timedwait)(semaphore, UNMOVED(at)); }

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *at) {
    return REAL(pthread_cond_timedwait)(condition, mutex, UNMOVED(at));
}
