/* planted.h - the negative control: wrong records, on purpose, that a checker must find. */
#ifndef CONVOLVER_PLANTED_H
#define CONVOLVER_PLANTED_H

#include <lagmap/rt.h>

/* Call it after a recorder with this config has traced block 0 and was released. */
bool plant_violations(struct lagmap_rt_config config);

#endif
