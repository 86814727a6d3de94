#pragma once

#include <pugixml.hpp>
#include <set>
#include <string>

#include "basalt/configuration.h"
#include "basalt/status.h"

namespace basalt {

// Reads site files, and the files that they include. A final key keeps its value through later files.
class SiteReader {
 public:
  explicit SiteReader(Configuration& into) : into_(into) {}

  // Those of Hadoop's two that the folder has.
  Status ReadHadoopFiles(const std::string& folder);
  Status ReadFile(const std::string& path, int depth = 0);

 private:
  Status ReadChildren(pugi::xml_node parent, const std::string& path, int depth);
  Status Include(pugi::xml_node node, const std::string& path, int depth);
  void ReadProperty(pugi::xml_node property);

  Configuration& into_;
  std::set<std::string> final_keys_;
};

}  // namespace basalt
