#include <emscripten/bind.h>

#include <new>

#include "base/error.h"
#include "values.h"

namespace saccade::js {
namespace {

// Describes the C++ exception that `rethrow`, a JavaScript function, throws. Catching it here also frees it.
val describeFailure(const val& rethrow) {
  const auto describe = [](int kind, const char* code, const char* message) {
    return object({{"kind", val(kind)}, {"code", val(code)}, {"message", val(std::string(message))}});
  };
  try {
    rethrow();
  } catch (const Error& error) {
    return describe(static_cast<int>(error.kind), error.code, error.what());
  } catch (const std::bad_alloc&) {
    return describe(-1, "out-of-memory", "");  // short, since there may be no room for a string
  } catch (const std::exception& error) {
    return describe(-1, "internal", error.what());
  }
  return val::undefined();
}

}  // namespace

EMSCRIPTEN_BINDINGS(errors) { emscripten::function("describeFailure", &describeFailure); }

}  // namespace saccade::js
