/* The threads in a wavefront of a GPU target, or 0 if the target is unknown. */
int wave_size(const char *target);
