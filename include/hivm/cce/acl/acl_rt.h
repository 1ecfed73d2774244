// The vendor declares the runtime's calls apart from the rest.

#include "acl.h"
