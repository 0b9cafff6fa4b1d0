#include "model/literal.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "model/labels.h"

namespace saccade {
namespace {

TEST(Literal, ReadsNamesAsPythonWritesThem) {
  const Labels labels = parseLabels(
      R"({0: "it's", 1: 'say "hi"', 2: 'a\'b"c', 3: 'x, y: z', 7: '猫🐈', 9: '\x7f\xa0\u200b\U000e0001\\n\n'})");
  EXPECT_EQ(labels, (Labels{{0, "it's"},
                            {1, "say \"hi\""},
                            {2, "a'b\"c"},
                            {3, "x, y: z"},
                            {7, "猫🐈"},
                            {9, "\x7f\u00a0\u200b\U000e0001\\n\n"}}));
}

TEST(Literal, ReadsNamesAsJson) {
  EXPECT_EQ(parseLabels(R"({"0": "\ud83d\udc08", "2": "a\/b"})"), (Labels{{0, "🐈"}, {2, "a/b"}}));
  EXPECT_EQ(parseLabels("[\"a\",\r\n \"b\"]\n"), (Labels{{0, "a"}, {1, "b"}}));
  EXPECT_EQ(parseLabels(R"(["\ud83d!"])"), (Labels{{0, "\ufffd!"}}));
}

TEST(Literal, KeepsNumericNamesAsText) {
  EXPECT_EQ(parseLabels("{0: 10, 1: 2.5}"), (Labels{{0, "10"}, {1, "2.5"}}));
}

TEST(Literal, ReadsNestedValues) {
  const auto args = parseLiteral("{'nms': True, 'opset': None, 'imgsz': (320, 416), 'conf': 1e-05}");
  ASSERT_TRUE(args);
  EXPECT_EQ(args->find("nms")->number, 1);
  EXPECT_EQ(args->find("opset")->kind, Literal::Kind::None);
  EXPECT_EQ(args->find("imgsz")->items.at(1).number, 416);
  EXPECT_EQ(args->find("conf")->number, 1e-5);
  EXPECT_EQ(args->find("half"), nullptr);
}

TEST(Literal, RefusesWhatIsNotOne) {
  for (const char* text : {"", "{0: 'a'", "{0 'a'}", "['a'] x", "'a", "'\\", "'\\x1'", "1.2.3", "person"}) {
    EXPECT_FALSE(parseLiteral(text)) << text;
  }
  for (const char* text :
       {"{-1: 'a'}", "{'a': 'b'}", "{'': 'b'}", "{0: ['a']}", "'a'", "{99999999999: 'a'}"}) {
    EXPECT_THROW(parseLabels(text), Error) << text;
  }
}

TEST(Literal, AnyNamesSurviveFormatting) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Labels labels;
    for (int entry = 0; entry < 4; ++entry) {
      std::string& name = labels[static_cast<int>(random() % 1000)];
      for (auto length = random() % 12; length > 0; --length) name += static_cast<char>(random() % 128);
    }
    ASSERT_EQ(parseLabels(formatLabels(labels)), labels);
  }
}

}  // namespace
}  // namespace saccade
