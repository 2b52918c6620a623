#include "controller/store/tables.h"

#include <span>

#include "controller/store/migrations.h"
#include "controller/store/sqlite.h"

namespace sublet::controller {
namespace {

constexpr size_t kRowsPerInsert = 100;

struct Shape {
  std::string name;
  Strings columns;
  Strings types;
};

// By name, from the catalog of an empty store of that format.
Result<std::vector<Shape>> shapes_in(int64_t format) {
  constexpr const char* kColumns =
      "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' "
      "ORDER BY t.name, c.cid";
  const auto scratch = TRY(open_sqlite_in_memory());
  TRY(advance_format(*scratch, format));
  const auto rows = TRY(scratch->run(kColumns, {}));
  std::vector<Shape> shapes;
  for (const auto& row : rows) {
    if (shapes.empty() || shapes.back().name != row.at(0)) shapes.push_back({.name = row.at(0)});
    shapes.back().columns.push_back(row.at(1));
    shapes.back().types.push_back(row.at(2));
  }
  return shapes;
}

// The archive's format number stands for the list of migrations.
Result<std::vector<Shape>> archived_shapes_in(int64_t format) {
  auto shapes = TRY(shapes_in(format));
  std::erase_if(shapes, [](const Shape& shape) { return shape.name == "lease" || shape.name == "migrations"; });
  return shapes;
}

Result<SqlValue> as_type(const std::string& type, const std::string& value) {
  if (type == "BYTEA") return Bytes{value};
  if (type == "TEXT" && is_utf8(value) && !value.contains('\0')) return value;
  if (const auto number = parse_number<int64_t>(value); number && type == "BIGINT") return *number;
  return damaged_backup("a value does not fit its column");
}

Result<> insert(Database& database, const Shape& shape, std::span<const SqlRow> rows) {
  std::vector<SqlValue> values;
  Strings tuples;
  for (const auto& row : rows) {
    Strings places;
    for (size_t column = 0; column < row.size(); ++column) {
      values.push_back(TRY(as_type(shape.types.at(column), row[column])));
      places.push_back(fmt::format("${}", values.size()));
    }
    tuples.push_back("(" + join(places, ", ") + ")");
  }
  const auto columns = join(shape.columns, ", ");
  TRY(database.run(fmt::format("INSERT INTO {} ({}) VALUES {}", shape.name, columns, join(tuples, ", ")), values));
  return {};
}

// A migration may have put first rows in the table.
Result<> fill(Database& database, const Shape& shape, std::span<const SqlRow> rows) {
  TRY(database.run("DELETE FROM " + shape.name, {}));
  for (size_t done = 0; done < rows.size(); done += kRowsPerInsert) {
    TRY(insert(database, shape, rows.subspan(done, std::min(kRowsPerInsert, rows.size() - done))));
  }
  return {};
}

}  // namespace

Result<Archive> dump_tables(Database& database) {
  Archive archive{.format = TRY(read_format(database)), .taken_at = Clock::now()};
  const auto shapes = TRY(archived_shapes_in(archive.format));
  for (const auto& shape : shapes) {
    auto rows = TRY(database.run(fmt::format("SELECT {} FROM {}", join(shape.columns, ", "), shape.name), {}));
    archive.tables.push_back({shape.name, shape.columns, std::move(rows)});
  }
  return archive;
}

Result<> load_tables(Database& database, const Archive& archive) {
  const auto shapes = TRY(archived_shapes_in(archive.format));
  const auto fits = [](const Shape& shape, const ArchivedTable& table) {
    return shape.name == table.name && shape.columns == table.columns;
  };
  if (!std::ranges::equal(shapes, archive.tables, fits)) return damaged_backup("its tables are not its format's");
  TRY(advance_format(database, archive.format));
  for (size_t i = 0; i < shapes.size(); ++i) TRY(fill(database, shapes[i], archive.tables[i].rows));
  return advance_format(database, latest_format());
}

Result<> drop_tables(Database& database) {
  const int64_t format = TRY(read_format(database));
  if (format == 0) return {};
  const auto shapes = TRY(shapes_in(format));
  for (const auto& shape : shapes) TRY(database.run("DROP TABLE IF EXISTS " + shape.name, {}));
  return {};
}

}  // namespace sublet::controller
