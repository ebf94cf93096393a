/* location.h - Perfetto's SourceLocation: where the function that a slice stands for is defined. */
#ifndef LM_WIRE_LOCATION_H
#define LM_WIRE_LOCATION_H

/* Fields of TrackEvent. */
enum {
	LM_EVENT_LOCATION = 33,
	LM_EVENT_LOCATION_IID = 34,
};

enum lm_location_field {
	LM_LOCATION_FILE = 2,
	LM_LOCATION_FUNCTION = 3,
	LM_LOCATION_LINE = 4,
};

#endif
