#include "controller/settings/schema.h"

#include "common/sys/files.h"
#include "controller/settings/settings.h"
#include "controller/settings/slurm_keys.h"
#include "controller/settings/slurm_vocabulary.h"
#include "sublet/v1/common.pb.h"
#include "test/support/results.h"

namespace sublet::controller {
namespace {

using Field = google::protobuf::FieldDescriptor;
using test::must;

std::string manual() { return must(sys::read_file(SUBLET_SETTINGS_MANUAL)); }

void check_types(const google::protobuf::Descriptor& type) {
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    INFO(field.full_name());
    if (field.is_repeated() && !field.is_map()) CHECK(field.type() == Field::TYPE_STRING);
    CHECK(includes(std::array{Field::TYPE_STRING, Field::TYPE_BOOL, Field::TYPE_UINT32, Field::TYPE_MESSAGE},
                   field.type()));
    if (field.message_type() != nullptr) check_types(*field.message_type());
  }
}

}  // namespace

TEST_CASE("every setting has a type that the reader knows") { check_types(*v1::Settings::descriptor()); }

TEST_CASE("any message of such types is read and written, numbers included") {
  v1::Owner owner;
  must(read_tree(must(load_yaml("{timeout_seconds: 90, name: a}")), owner));
  CHECK(emit_yaml(tree_of(owner)) == "name: a\ntimeout_seconds: 90\n");
  CHECK_FALSE(read_tree(must(load_yaml("timeout_seconds: -1")), owner));
}

TEST_CASE("the manual lists exactly the settings that exist") {
  Strings listed;
  for (const std::string& line : lines(manual())) {
    const Strings cells = split(line, '`');
    if (cells.front() == "| " && is_made_of(cells.at(1), "._") && cells[1].contains('.')) listed.push_back(cells[1]);
  }
  CHECK(listed == keys_of(*v1::Settings::descriptor()));
}

TEST_CASE("the manual names every slurm.conf key that is Sublet's") {
  const std::string text = manual();
  for (const std::string& key : slurm_conf_keys()) {
    INFO(key);
    CHECK((check_extra_line(key + "=x", "gpu") || text.contains('`' + key + '`')));
  }
}

TEST_CASE("the manual's examples are valid settings") {
  int examples = 0;
  for (const std::string& piece : split(manual(), '`')) {
    if (!piece.starts_with("yaml\n")) continue;
    must(parse_settings(piece.substr(4)));
    ++examples;
  }
  CHECK(examples > 0);
}

}  // namespace sublet::controller
