#ifndef LM_VERSION_H
#define LM_VERSION_H

#define LM_VERSION "0.3.0"

#endif
