// `schema_compiler SCHEMA FOLDER/` does what `flatc --cpp --scoped-enums -o FOLDER SCHEMA` does. It compiles
// from FlatBuffers' pinned source, without flatc's generators for other languages.
#include <iostream>

// One file compiles faster than five.
#include <src/code_generators.cpp>
#include <src/idl_gen_cpp.cpp>
#include <src/idl_parser.cpp>
#include <src/util.cpp>

namespace flatbuffers {

void LogCompilerWarn(const std::string& warning) { std::cerr << warning << '\n'; }

void LogCompilerError(const std::string& error) {
  std::cerr << error << '\n';
  std::exit(EXIT_FAILURE);
}

}  // namespace flatbuffers

int main(int count, char** arguments) {
  using namespace flatbuffers;
  if (count != 3) LogCompilerError("Usage: schema_compiler SCHEMA FOLDER/");
  const std::string schema = arguments[1];
  std::string text;
  if (!LoadFile(schema.c_str(), false, &text)) LogCompilerError("Cannot read " + schema);

  IDLOptions options;
  options.lang_to_generate = IDLOptions::kCpp;
  options.scoped_enums = true;
  options.prefixed_enums = false;
  Parser parser(options);
  if (!parser.Parse(text.c_str(), nullptr, schema.c_str())) LogCompilerError(parser.error_);
  EnsureDirExists(arguments[2]);
  return GenerateCPP(parser, arguments[2], StripPath(StripExtension(schema))) ? EXIT_SUCCESS : EXIT_FAILURE;
}
