/* Arduino looks for a library's headers only in src/. */
#include "../include/gmmc.h"
