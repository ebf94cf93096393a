/* endings.h - saving the capture when the process ends, or becomes another program, without exit().
 *
 * libc announces neither _exit nor exec. So while a capture has a file, the GOT slots of those
 * calls lead through the library, as do those that set a signal's action. Nothing is exported for
 * this, and a process that does not record is left as it is. A static program has no such slots,
 * and an Android app's are left alone.
 */
#ifndef LM_SDK_ENDINGS_H
#define LM_SDK_ENDINGS_H

/* Before each watch. It takes the loader's lock, so the caller must hold none. */
void lm_endings_prepare(void);

/* One thread at a time. */
void lm_endings_watch(void);
void lm_endings_unwatch(void);

/* For an ending that is announced. Safe in a signal handler. */
void lm_endings_save(void);

#endif
