#include "common/site_reader.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include "common/errors.h"

namespace basalt {
namespace {

constexpr int kMaxNesting = 16;

}  // namespace

Status SiteReader::ReadHadoopFiles(const std::string& folder) {
  for (const char* name : {"/core-site.xml", "/hdfs-site.xml"}) {
    if (access((folder + name).c_str(), F_OK) == 0) BASALT_TRY(ReadFile(folder + name));
  }
  return {};
}

Status SiteReader::ReadFile(const std::string& path, int depth) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_file(path.c_str()); !parsed) {
    if (parsed.status == pugi::status_file_not_found) {
      return Error(ErrorCode::kNotFound, "cannot open {}", path);
    }
    return Error(ErrorCode::kInvalidArgument, "{} is not valid XML at byte {}: {}", path, parsed.offset,
                 parsed.description());
  }
  if (depth == 0 && std::string_view(document.document_element().name()) != "configuration") {
    return Error(ErrorCode::kInvalidArgument, "{} does not hold a <configuration> element", path);
  }
  return ReadChildren(document, path, depth);
}

Status SiteReader::ReadChildren(pugi::xml_node parent, const std::string& path, int depth) {
  if (depth > kMaxNesting) return Error(ErrorCode::kInvalidArgument, "{} is nested too deeply", path);
  for (const pugi::xml_node node : parent.children()) {
    const std::string_view element = node.name();
    if (element == "property") ReadProperty(node);
    if (element == "configuration") BASALT_TRY(ReadChildren(node, path, depth + 1));
    if (element == "xi:include") BASALT_TRY(Include(node, path, depth + 1));
  }
  return {};
}

Status SiteReader::Include(pugi::xml_node node, const std::string& path, int depth) {
  std::string target = node.attribute("href").value();
  if (!target.starts_with('/')) target.insert(0, path.substr(0, path.rfind('/') + 1));
  const Status status = ReadFile(target, depth);
  const pugi::xml_node fallback = node.child("xi:fallback");
  return status.code() == ErrorCode::kNotFound && fallback ? ReadChildren(fallback, path, depth) : status;
}

void SiteReader::ReadProperty(pugi::xml_node property) {
  const auto part = [&](const char* name) -> std::string {
    const pugi::xml_node child = property.child(name);
    if (!child) return property.attribute(name).value();
    std::string text;  // A comment or a CDATA section cuts the text in pieces.
    for (const pugi::xml_node piece : child.children()) text += piece.value();
    return text;
  };
  const std::string key(absl::StripAsciiWhitespace(part("name")));
  if (key.empty() || final_keys_.contains(key)) return;
  into_.Set(key, part("value"));
  if (absl::StripAsciiWhitespace(part("final")) == "true") final_keys_.insert(key);
}

}  // namespace basalt
