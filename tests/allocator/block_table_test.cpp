#include "jitalloc/allocator/ranges/block_table.hpp"

#include <map>
#include <random>

#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE("a block table behaves like a map", "[allocator]") {
  std::mt19937_64 random(1);
  const std::size_t stride = GENERATE(as<std::size_t>(), kAlignment, 2 * MiB);
  BlockTable table;
  std::map<Address, std::size_t> model;
  for (std::size_t step = 0; step < 100'000; ++step) {
    const Address address = (1 + random() % 30'000) * stride;
    Block* const block = table.find(address);
    if ((block != nullptr) != model.contains(address)) FAIL("differs at step " << step);
    if (block == nullptr) {
      table.make_room();
      table.insert(Block::at(address, step, {}));
      model[address] = step;
    } else {
      if (block->bytes != model.extract(address).mapped()) FAIL("wrong size at step " << step);
      table.erase(block);
    }
  }
  table.validate();
  BlockTable heir;
  heir.absorb(table);
  heir.validate();
  CHECK(heir.size() == model.size());
  CHECK(table.size() == 0);
}

}  // namespace
}  // namespace jitalloc::test
