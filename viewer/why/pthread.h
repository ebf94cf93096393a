/* pthread.h - the page has one thread, and WASI's libc no such header. */
#ifndef LM_PAGE_PTHREAD_H
#define LM_PAGE_PTHREAD_H

typedef int pthread_mutex_t, pthread_cond_t, pthread_once_t;

#define pthread_mutex_init(mutex, attributes) ((void)(mutex))
#define pthread_mutex_destroy(mutex) ((void)(mutex))
#define pthread_mutex_lock(mutex) ((void)(mutex))
#define pthread_mutex_unlock(mutex) ((void)(mutex))

#endif
