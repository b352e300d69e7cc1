// Plain structures to and from device memory.
#pragma once

#include <vector>

#include "jitalloc/allocator/staging/stager.hpp"

namespace jitalloc {

template <class Record>
void write_record(Stager& stager, Record* on_device, const Record& record, Stream stream) {
  stager.upload(std::as_writable_bytes(std::span(on_device, 1)),
                {std::as_bytes(std::span(&record, 1)), Shape({}, {sizeof(Record)})}, stream);
}

template <class Record>
std::vector<Record> read_records(Stager& stager, const Record* on_device, std::size_t count,
                                 Stream stream) {
  std::vector<Record> records(count);
  const std::span bytes = std::as_writable_bytes(std::span(records));
  stager.download({bytes, Shape({}, {std::ssize(bytes)})},
                  std::as_bytes(std::span(on_device, count)), stream);
  return records;
}

}  // namespace jitalloc
