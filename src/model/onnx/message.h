#pragma once

#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/tensor.h"

namespace saccade::onnx {

[[noreturn]] inline void failInvalid(const char* cause) {
  fail(ErrorKind::ModelLoad, "model-invalid",
       {"The file is not a valid ONNX model: ", cause, ". Export or download it again."});
}

// A message's fields, one at a time. Unlike protozero's own getters, these check the wire type. They
// throw protozero's exceptions for bytes that are no message.
class Fields {
 public:
  explicit Fields(protozero::data_view message) : reader_(message) {}

  bool next() {
    start_ = reader_.data().data();
    if (!reader_.next()) return false;
    if (reader_.wire_type() == Wire::length_delimited) checkLength();
    return true;
  }
  [[nodiscard]] uint32_t number() const { return reader_.tag(); }

  int64_t integer() { return expect(Wire::varint).get_int64(); }
  protozero::data_view view() { return expect(Wire::length_delimited).get_view(); }
  std::string text() { return view().to_string(); }
  Fields message() { return Fields(view()); }
  void skip() { reader_.skip(); }

  void keep(std::string& rest) {
    reader_.skip();
    rest.append(start_, reader_.data().data());
  }

  // Repeated numbers may be packed or not, and a reader must take both.
  void appendIntegers(std::vector<int64_t>& out) {
    if (reader_.wire_type() != Wire::length_delimited) return out.push_back(integer());
    for (const int64_t value : reader_.get_packed_int64()) out.push_back(value);
  }

  Bytes fixedWidthNumbers() {
    if (reader_.wire_type() == Wire::varint) failInvalid("a field has the wrong type");
    const protozero::data_view all =
        reader_.wire_type() == Wire::length_delimited ? view() : unpackedNumber();
    return {reinterpret_cast<const uint8_t*>(all.data()), all.size()};
  }

 private:
  using Wire = protozero::pbf_wire_type;

  // protozero adds the length to a pointer before it compares, and in 32 bits that sum can wrap around.
  void checkLength() const {
    const char* at = reader_.data().data();
    const char* end = at + reader_.data().size();
    const uint64_t length = protozero::decode_varint(&at, end);
    if (length > static_cast<uint64_t>(end - at)) throw protozero::end_of_buffer_exception();
  }

  protozero::pbf_reader& expect(Wire wire) {
    if (reader_.wire_type() != wire) failInvalid("a field has the wrong type");
    return reader_;
  }

  protozero::data_view unpackedNumber() {
    const char* begin = reader_.data().data();
    reader_.skip();
    return {begin, static_cast<size_t>(reader_.data().data() - begin)};
  }

  protozero::pbf_reader reader_;
  const char* start_ = nullptr;
};

}  // namespace saccade::onnx
