/*
 * A library that main.c opens. It is built twice, with two values of SHAPE, so that two libraries
 * take turns at one address.
 */
#include <lttng/tracef.h>

namespace shapes
{
struct SHAPE {
	double area(double size) const
	{
		lttng_ust_tracef("area");
		return size * size;
	}
};

template <typename Number> static Number twice(Number number)
{
	lttng_ust_tracef("twice");
	return 2 * number;
}
} // namespace shapes

/* This runs inside dlopen(), before LTTng-UST has recorded that the library is loaded. */
__attribute__((constructor)) static void plugin_start()
{
}

extern "C" void plugin_run()
{
	shapes::SHAPE().area(shapes::twice(3));
}
