#ifndef LM_VERSION_H
#define LM_VERSION_H

#define LM_VERSION "0.2.0"

#endif
