"""Indexing a large checkout, against grep."""
from __future__ import annotations

from pathlib import Path

from .measure import Bench, side_by_side

LINES = 1_000_000
MOST_GREPS = 5
MEMBERS = 12  # to a file, of which one opens a section

LICENCE = "/*\n" + " * Licensed under the terms that LICENSE gives in full.\n" * 8 + " */\n"
JVM_HEAD = "package com.example.feature@F;\n\n" + "".join(
    f"import com.example.core.model.Entity{i};\n" for i in range(10)) + "\nclass Store@F {\n"

# The head of a file, one of its members, and a tracing call.
LANGUAGES = {
    "kt": (JVM_HEAD, """
    /** Returns the items that match [query], newest first. */
    private fun search@M(query: String, limit: Int = 20): List<Item> {
        @CALL
        val found = repository.items.filter { it.title.contains(query) }
        if (found.isEmpty()) {
            logger.debug("nothing matches $query in ${repository.name}")
        }
        return found.sortedByDescending { it.createdAt }.take(limit)
    }
""", 'Trace.beginSection("search @F")'),
    "java": (JVM_HEAD, """
    @Override
    public List<Item> search@M(String query, int limit) throws IOException {
        @CALL
        List<Item> found = new ArrayList<>();
        for (Item item : repository.getItems()) { // newest first
            if (item.getTitle().contains(query)) found.add(item);
        }
        return found.subList(0, Math.min(limit, found.size()));
    }
""", 'Trace.beginSection("search @F");'),
    "cpp": ('#include "store.h"\n\n#include <vector>\n\nnamespace example {\n', """
// Returns the items that match the query, newest first.
std::vector<Item> Store::search@M(const std::string &query) const {
  @CALL
  std::vector<Item> found;
  for (const auto &item : repository_->items()) {
    if (item.title.find(query) != std::string::npos) found.push_back(item);
  }
  return found;
}
""", 'ATrace_beginSection("search @F");'),
}


def write_checkout(root: Path, lines: int) -> None:
    texts = {}
    for extension, (head, member, call) in LANGUAGES.items():
        members = (member.replace("@M", str(i)).replace("@CALL", "" if i else call)
                   for i in range(MEMBERS))
        texts[extension] = LICENCE + head + "".join(members) + "}\n"
    for number in range(lines // sum(text.count("\n") for text in texts.values()) + 1):
        folder = root / f"module{number // 100}/src/main/feature{number // 4}"
        folder.mkdir(parents=True, exist_ok=True)
        for extension, text in texts.items():
            (folder / f"Store{number}.{extension}").write_text(text.replace("@F", str(number)))


def bench_index(bench: Bench) -> None:
    lines = round(LINES * bench.scale)
    root = bench.folder / f"checkout-{lines}"
    if not root.exists():
        write_checkout(root, lines)
    # Told that its output is /dev/null, grep would stop at each file's first match.
    grep, ours = side_by_side(bench.runs, ["sh", "-c", 'grep -r beginSection "$0" | cat', root],
                              [bench.lagmap, "domains", "--root", root])
    print(f"domains on {lines} lines: {ours}; grep -r {grep.seconds:.3f} s")
    bench.scores.add("time", ours.seconds / grep.seconds, "x grep -r", MOST_GREPS)
