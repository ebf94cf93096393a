/* syscalls.h - the names of Linux's system calls. */
#ifndef LM_SYSCALLS_H
#define LM_SYSCALLS_H

#include "wire/span.h"

#define LM_MOST_SYSCALLS 550

/* `machine` is as uname gives it. Absent for a number or a machine that is not known. */
struct lm_span lm_syscall_name(struct lm_span machine, uint64_t number);

#endif
