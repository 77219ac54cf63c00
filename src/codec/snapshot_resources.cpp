#include "codec/snapshot_resources.hpp"

namespace quire::detail {
namespace {

/// A resource is an array of one row, or of none while it is not set.
Stretch resource_stretch(const Resources& resources, const Component& component, std::uint64_t since = 0) noexcept {
  const void* value = resources.find(component);
  if (value == nullptr) return {Element::of(component)};
  return {Element::of(component), const_cast<void*>(value), 1, nullptr, resources.version(component) > since ? 1U : 0U};
}

}  // namespace

std::vector<ResourceImage> capture_resources(const Resources& resources, const Baseline& base, std::size_t& copied) {
  std::vector<ResourceImage> images;
  // By index, because a copy constructor may set a resource.
  for (std::size_t i = 0; i < resources.all().size(); ++i) {
    const Component& component = *resources.all()[i];
    images.push_back({&component, capture_strip(resource_stretch(resources, component, base.version),
                                                image_of(base.image->resources, component, i).value, copied)});
  }
  return images;
}

ResourceRewrite::ResourceRewrite(Resources& resources, const Baseline& base, const std::vector<ResourceImage>& target,
                                 StagedChunks& staged)
    : resources_(resources), staged_(staged) {
  const auto add_job = [&](const Component& component, std::size_t hint) {
    Patch patch(resource_stretch(resources, component, base.version),
                image_of(base.image->resources, component, hint).value.get(),
                image_of(target, component, hint).value.get(), staged);
    if (patch.stale() != 0) jobs_.push_back({&component, std::move(patch)});
  };
  for (std::size_t i = 0; i < resources.all().size(); ++i) add_job(*resources.all()[i], i);
  for (const ResourceImage& image : target) {
    if (resources.find(*image.component) == nullptr) add_job(*image.component, order_.size());
    order_.push_back(image.component);
  }
}

ResourceRewrite::~ResourceRewrite() {
  for (const Job& job : jobs_) {
    if (job.spare != nullptr) resources_.deallocate(*job.component, job.spare);
  }
}

void ResourceRewrite::reserve() {
  for (Job& job : jobs_) {
    if (resources_.find(*job.component) == nullptr) job.spare = resources_.allocate(*job.component);
  }
}

void ResourceRewrite::commit() noexcept {
  for (Job& job : jobs_) {
    job.patch.evict(resource_stretch(resources_, *job.component));
    if (job.spare != nullptr || job.patch.rows(0).count == 0) {
      resources_.replace(*job.component, std::exchange(job.spare, nullptr));
    }
    job.patch.write(resources_.write(*job.component), staged_);
  }
  resources_.swap_order(order_);
}

}  // namespace quire::detail
