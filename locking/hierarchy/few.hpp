// A list for one call's locks or operands. The usual handful needs no allocation.
#pragma once

#include <boost/container/small_vector.hpp>

namespace jitalloc {

template <class Item>
using Few = boost::container::small_vector<Item, 6>;

}  // namespace jitalloc
