/* kernel_labels.h - the names that kernel rules give to slices and tracks.
 *
 * Patterns must be string constants: their address is the key under which a result is kept.
 */
#ifndef LM_KERNEL_LABELS_H
#define LM_KERNEL_LABELS_H

#include "read/kernel.h"

lm_str lm_label(struct lm_kernel_decoder *decoder, const char *constant);

/* The pattern with `text` in place of its '%'. */
lm_str lm_label_text(struct lm_kernel_decoder *decoder, const char *pattern, struct lm_span text);

/* The pattern with `number` in place of its '%': in hexadecimal if that follows "0x". */
lm_str lm_label_number(struct lm_kernel_decoder *decoder, const char *pattern, uint64_t number);

/* "sys_read", or "sys_63" on a machine whose numbers are not known; LM_STR_NULL for no call. */
lm_str lm_label_syscall(struct lm_kernel_decoder *decoder, uint64_t number);

#endif
