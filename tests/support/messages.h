/* messages.h - arbitrary bytes as an MCP client's. */
#ifndef TEST_MESSAGES_H
#define TEST_MESSAGES_H

#include "wire/span.h"

/* Reads each message and takes a call's arguments, but runs no tool. Aborts if a request goes
 * unanswered, or if a message that is cut to an answer's size is too long or no longer JSON. */
void test_exercise_messages(struct lm_span bytes);

#endif
