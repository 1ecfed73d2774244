// The vendor declares the types and the error codes apart from the rest.

#include "acl.h"
