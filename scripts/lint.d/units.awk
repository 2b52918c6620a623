# awk -f units.awk SOURCE...: shares the sources among translation units, and prints a tab-separated line for each.
# A source goes into the first unit that has room, and has none of its private names. This is only a guess from
# clang-format's layout, in which a declaration starts a line: a wrong one costs time, and nothing else.

function fits(unit, name) {
  if (size[unit] >= 24) return 0
  for (name in declared) if ((unit, name) in taken) return 0
  return 1
}

function place(source, unit, name) {
  for (unit = 1; !fits(unit); unit++) continue
  for (name in declared) taken[unit, name] = 1
  members[unit] = members[unit] (size[unit]++ ? "\t" : "") source
  split("", declared)
}

FNR == 1 {
  if (source) place(source)
  source = FILENAME
  private = 0
}

/^namespace \{/ { private = 1 }
/^\}  \/\/ namespace$/ { private = 0 }

private && /^[A-Za-z]/ && !/^(namespace|template|using [^=]*;)/ {
  sub(/ *([({=;]| : ).*/, "")
  if (match($0, /[A-Za-z0-9_]+$/)) declared[substr($0, RSTART)] = 1
}

END {
  if (source) place(source)
  for (unit = 1; unit in members; unit++) print members[unit]
}
