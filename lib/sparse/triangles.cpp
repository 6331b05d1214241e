#include "sparse/triangles.hpp"

#include "base/parallel.hpp"

namespace bellwether {

std::vector<TriangleBlock> TriangleBlock::cut(const CsrView& a) {
  // Each cut between blocks costs iterations, which a small matrix does not win back.
  std::vector<TriangleBlock> blocks(std::min(threads_for(a.entries() / 4), a.rows));
  for (Count p = 0; p < std::ssize(blocks); ++p) {
    TriangleBlock& block = blocks[p];
    block.begin = static_cast<Index>(part_start(a.rows, p, std::ssize(blocks)));
    block.end = static_cast<Index>(part_start(a.rows, p + 1, std::ssize(blocks)));
    for (Triangle* triangle : {&block.lower, &block.upper}) {
      triangle->rows.resize(block.end - block.begin);
      triangle->entries.resize(a.offsets[block.end] - a.offsets[block.begin] +
                               (Triangle::group - 1) * (block.end - block.begin));
    }
  }
  return blocks;
}

}  // namespace bellwether
