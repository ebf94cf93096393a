/* listener.h - the thread that answers the control socket of wire/control.h. */
#ifndef LM_SDK_LISTENER_H
#define LM_SDK_LISTENER_H

/* Returns 0 or a negative errno value. */
int lm_listener_start(void);

/* Does nothing if there is none. */
void lm_listener_stop(void);

/* In a forked child: closes the parent's sockets. */
void lm_listener_forget(void);

#endif
