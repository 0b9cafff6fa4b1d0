// RFC 1950 and RFC 1951.
#include "image/codec/inflate.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "image/codec/failure.h"
#include "image/simd.h"

namespace saccade {
namespace {

using namespace lanes;

[[noreturn]] void failBadStream() { failDamaged("PNG", "bad compressed data"); }

class BitReader {
 public:
  explicit BitReader(std::span<const Bytes> pieces) : pieces_(pieces) {}

  // Makes at least 56 bits ready. Those past the end are zeros, and having used one of them is an error.
  [[gnu::always_inline]] void refill() {
    if (piece_.size() < 8) {
      *this = refilledSlowly(*this);
      return;
    }
    bits_ |= load<uint64_t>(piece_.data()) << count_;
    piece_ = piece_.subspan((63 - count_) / 8);
    count_ |= 56;
  }

  [[nodiscard]] uint32_t peek() const { return bits_; }

  uint32_t take(unsigned count) {
    const uint32_t value = peek() & ((1U << count) - 1);
    bits_ >>= count;
    count_ -= count;
    return value;
  }

  uint32_t read(unsigned count) {
    if (count_ < count) *this = refilledSlowly(*this);
    return take(count);
  }

  void skipToByte() { take(count_ % 8); }

  void checkWithinStream() const {
    if (zeros_ > count_) failCutShort("PNG");
  }

 private:
  // By value, so that the caller's reader can stay in registers.
  [[gnu::noinline]] static BitReader refilledSlowly(BitReader in) {
    in.checkWithinStream();
    for (; in.count_ < 56; in.count_ += 8) {
      for (; in.piece_.empty() && !in.pieces_.empty(); in.pieces_ = in.pieces_.subspan(1))
        in.piece_ = in.pieces_[0];
      if (in.piece_.empty()) {
        in.zeros_ += 8;
      } else {
        in.bits_ |= uint64_t{in.piece_[0]} << in.count_;
        in.piece_ = in.piece_.subspan(1);
      }
    }
    return in;
  }

  std::span<const Bytes> pieces_;
  Bytes piece_;
  uint64_t bits_ = 0;
  unsigned count_ = 0;
  unsigned zeros_ = 0;
};

class HuffmanCode {
 public:
  void build(Bytes lengths) {
    counts_ = {};
    for (const uint8_t length : lengths) ++counts_[length];
    counts_[0] = 0;
    std::array<uint16_t, kLongest + 1> next{};
    std::exclusive_scan(counts_.begin(), counts_.end(), next.begin(), 0);
    for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
      if (lengths[symbol] != 0) symbols_[next[lengths[symbol]]++] = symbol;
    }

    table_ = {};
    unsigned code = 0;
    for (unsigned length = 1, index = 0; length <= kLongest; ++length, code *= 2) {
      if (code + counts_[length] > 1U << length) failBadStream();
      for (; index < next[length]; ++index, ++code) {
        if (length > kTableBits) continue;
        unsigned reversed = 0;
        for (unsigned bit = 0; bit < length; ++bit) reversed = reversed << 1 | (code >> bit & 1);
        for (; reversed < table_.size(); reversed += 1 << length)
          table_[reversed] = symbols_[index] << 4 | length;
      }
    }
  }

  // Uses up to 15 of the bits that are ready.
  [[gnu::always_inline]] unsigned take(BitReader& in) const {
    unsigned entry = table_[in.peek() % table_.size()];
    if (entry == 0) [[unlikely]]
      entry = longEntry(in.peek());
    in.take(entry % 16);
    return entry / 16;
  }

 private:
  static constexpr unsigned kLongest = 15;
  static constexpr unsigned kTableBits = 11;

  [[gnu::noinline]] [[nodiscard]] unsigned longEntry(uint32_t bits) const {
    unsigned rank = 0;  // among the codes of this length
    for (unsigned length = 1, index = 0; length <= kLongest; ++length, bits >>= 1) {
      rank = rank * 2 + (bits & 1);
      if (rank < counts_[length]) return symbols_[index + rank] << 4 | length;
      rank -= counts_[length];
      index += counts_[length];
    }
    failBadStream();
  }

  std::array<uint16_t, 1 << kTableBits> table_;  // by the next bits: 16 * symbol + length, or 0 if longer
  std::array<uint16_t, kLongest + 1> counts_;
  std::array<uint16_t, 288> symbols_;  // in the order of their codes
};

// Each method that returns a bool says whether more output is wanted.
class Inflater {
 public:
  Inflater(std::span<const Bytes> pieces, const std::function<bool(Bytes)>& take) : in_(pieces), take_(take) {
    std::array<uint8_t, 288> lengths{};
    for (int i = 0; i < 288; ++i) lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    fixed_.symbols.build(lengths);
    lengths.fill(5);
    fixed_.distances.build(Bytes(lengths).first(kDistanceCodes));
  }

  void run() {
    const uint32_t method = in_.read(8);
    const uint32_t flags = in_.read(8);
    if (method % 16 != 8 || (method * 256 + flags) % 31 != 0 || (flags & 32) != 0) failBadStream();
    for (bool last = false; !last;) {
      last = in_.read(1) != 0;
      const uint32_t type = in_.read(2);
      if (type == 3) failBadStream();
      if (type == 2) readCodes();
      if (!(type == 0 ? copyBlock() : decodeBlock(type == 1 ? fixed_ : dynamic_))) return;
    }
    flush();
  }

 private:
  static constexpr size_t kHistory = 32768;
  static constexpr size_t kFull = 8 * kHistory;
  static constexpr unsigned kEndOfBlock = 256;
  static constexpr unsigned kDistanceCodes = 30;

  struct Codes {
    HuffmanCode symbols;
    HuffmanCode distances;
  };

  bool flush() {
    in_.checkWithinStream();
    const bool wantsMore = take_({window_.data() + flushed_, filled_ - flushed_});
    flushed_ = std::min(filled_, kHistory);
    std::memmove(window_.data(), window_.data() + filled_ - flushed_, flushed_);
    filled_ = flushed_;
    return wantsMore;
  }

  bool copyBlock() {
    in_.skipToByte();
    const uint32_t length = in_.read(16);
    if ((length ^ in_.read(16)) != 0xffff) failBadStream();
    for (uint32_t done = 0; done < length; done += 3) {
      if (filled_ >= kFull && !flush()) return false;
      const uint32_t count = std::min(length - done, 3U);
      in_.refill();
      store(&window_[filled_], in_.take(8 * count));
      filled_ += count;
    }
    return true;
  }

  void readCodes() {
    constexpr uint8_t kOrder[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    const size_t symbols = in_.read(5) + 257;
    const size_t distances = in_.read(5) + 1;
    std::array<uint8_t, 288 + 32> lengths{};
    for (uint32_t i = 0, count = in_.read(4) + 4; i < count; ++i) lengths[kOrder[i]] = in_.read(3);
    HuffmanCode& lengthCode = dynamic_.distances;
    lengthCode.build(Bytes(lengths).first(std::size(kOrder)));

    for (size_t at = 0; at < symbols + distances;) {
      in_.refill();
      const unsigned code = lengthCode.take(in_);
      const size_t count = code < 16    ? 1
                           : code == 16 ? 3 + in_.take(2)
                           : code == 17 ? 3 + in_.take(3)
                                        : 11 + in_.take(7);
      if (at + count > symbols + distances || (code == 16 && at == 0)) failBadStream();
      std::memset(&lengths[at], code < 16 ? code : code == 16 ? lengths[at - 1] : 0, count);
      at += count;
    }
    dynamic_.symbols.build(Bytes(lengths).first(symbols));
    dynamic_.distances.build(Bytes(lengths).subspan(symbols, distances));
  }

  bool decodeBlock(const Codes& codes) {
    while (!fillWindow(codes)) {
      if (!flush()) return false;
    }
    return true;
  }

  // Returns whether the block has ended.
  bool fillWindow(const Codes& codes) {
    BitReader in = in_;
    uint8_t* out = window_.data() + filled_;
    unsigned symbol = 0;
    while (out < window_.data() + kFull) {
      in.refill();
      symbol = codes.symbols.take(in);
      if (symbol < kEndOfBlock) {
        *out++ = symbol;
        continue;
      }
      if (symbol == kEndOfBlock) break;
      const unsigned lengthCode = symbol - 257;
      const unsigned length = lengthCode == 28 ? 258 : 3 + takeRanged<2>(in, lengthCode);
      const unsigned distanceCode = codes.distances.take(in);
      const ptrdiff_t distance = 1 + takeRanged<1>(in, distanceCode);
      if (lengthCode > 28 || distanceCode >= kDistanceCodes || distance > out - window_.data())
        failBadStream();
      out = repeat(out, distance, length);
    }
    in_ = in;
    filled_ = out - window_.data();
    return symbol == kEndOfBlock;
  }

  // Lengths and distances are coded like floats: each doubling of the range has 2^Bits codes, and the bits
  // that follow a code say the rest.
  template <int Bits>
  [[gnu::always_inline]] static unsigned takeRanged(BitReader& in, unsigned code) {
    const unsigned extra = std::max(code >> Bits, 1U) - 1;
    return ((code - (extra << Bits)) << extra) + in.take(extra);
  }

  // May write 15 bytes too many.
  [[gnu::always_inline]] static uint8_t* repeat(uint8_t* out, ptrdiff_t distance, unsigned length) {
    uint8_t* const end = out + length;
    const uint8_t* from = out - distance;
    // What is repeated doubles with each copy, until it fills a vector.
    for (; out - from < 16 && out < end; out += out - from) store(out, load<U8>(from));
    for (; out < end; out += 16, from += 16) store(out, load<U8>(from));
    return end;
  }

  BitReader in_;
  const std::function<bool(Bytes)>& take_;
  Codes fixed_;
  Codes dynamic_;
  std::array<uint8_t, kFull + 258 + 16> window_;
  size_t flushed_ = 0;
  size_t filled_ = 0;
};

}  // namespace

void inflate(std::span<const Bytes> pieces, const std::function<bool(Bytes)>& take) {
  std::make_unique<Inflater>(pieces, take)->run();
}

}  // namespace saccade
