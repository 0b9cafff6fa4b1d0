#pragma once

#include "model/families/family.h"

// What a user is told of a file whose family cannot be worked out.
namespace saccade {

// A file as one row of the family table reads it.
struct Reading {
  Match match = Match::No;
  ModelSpec spec;
};

// Adds a name in quotes, unless the list has it.
void addQuoted(std::vector<std::string>& list, std::string_view name);

// `family` is the one that was named, if any. `advice` ends the message.
[[noreturn]] void failUnknownHead(const Evidence& evidence, std::string_view family, std::string_view advice);

// Offers the readings, and says how they differ.
[[noreturn]] void failAmbiguous(const Evidence& evidence, std::span<const Reading> readings,
                                std::string_view advice);

}  // namespace saccade
