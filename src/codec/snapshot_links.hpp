// Copying the links of every relation, and putting a copy back.
#pragma once

#include <vector>

#include "codec/baseline.hpp"
#include "codec/patch.hpp"
#include "codec/restore_notices.hpp"

namespace quire::detail {

[[nodiscard]] std::vector<RelationImage> capture_links(const Relations& relations, const Baseline& base,
                                                       std::size_t& copied);

/// One part of a Rewrite, which says what these steps are.
class LinkRewrite {
 public:
  LinkRewrite(Core& core, const Baseline& base, const std::vector<RelationImage>& target, StagedChunks& staged);

  void reserve();
  void compare(Notices& notices) const;
  void commit() noexcept;

 private:
  Core& core_;
  std::vector<Relation*> order_;
  std::vector<std::pair<Relation*, Relation::Rewrite>> jobs_;
};

}  // namespace quire::detail
