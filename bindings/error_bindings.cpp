#include <emscripten/bind.h>

#include <new>

#include "base/error.h"
#include "values.h"

namespace saccade::js {
namespace {

// Describes the C++ exception that `rethrow`, a JavaScript function, throws. Catching it here also frees it.
val describeFailure(const val& rethrow) {
  const auto describe = [](ErrorKind kind, const char* code, const char* message) {
    return object(
        {{"name", val(errorClassName(kind))}, {"code", val(code)}, {"message", val(std::string(message))}});
  };
  try {
    rethrow();
  } catch (const Error& error) {
    return describe(error.kind, error.code, error.what());
  } catch (const std::bad_alloc&) {
    // No message, since there may be no room for a string.
    return describe(ErrorKind::Inference, "out-of-memory", "");
  } catch (const std::exception& error) {
    return describe(ErrorKind::Inference, "internal", error.what());
  }
  return val::undefined();
}

}  // namespace

EMSCRIPTEN_BINDINGS(errors) { emscripten::function("describeFailure", &describeFailure); }

}  // namespace saccade::js
