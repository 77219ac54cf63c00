#pragma once

#include <array>
#include <cstddef>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <cstdint>
#include "quire/core/cause.hpp"
#include "quire/core/component_value.hpp"
#include "quire/core/connection.hpp"
#include "quire/core/detail/row_maker.hpp"
#include "quire/core/error.hpp"
#include "quire/core/index.hpp"
#include "quire/core/links.hpp"
#include "quire/core/lookup.hpp"
#include "quire/core/notice.hpp"
#include "quire/core/parked.hpp"
#include "quire/core/pool.hpp"
#include "quire/core/prefab.hpp"
#include "quire/core/query.hpp"
#include "quire/core/untyped_query.hpp"
#include "quire/core/watch.hpp"
#include "quire/core/world_options.hpp"

namespace quire {

/// Entities, their components, and resources. Any movable type is a component, and an empty one is a tag.
///
/// A pointer to a paged component is good until its own entity gains or loses a paged component or dies, or until
/// maintain() or clear(). A pooled value may move whenever its pool or group gains or loses an entity.
///
/// While a query, a hook, or a component's constructor or destructor runs, calls that add or remove entities or
/// components are queued until the outermost of those ends, and return what held before the queue.
///
/// Any number of threads may use a const World while none writes. Each typed call is followed by its untyped twin.
class World {
 public:
  using HookFunction = detail::Function<void(World&, Entity, const void*)>;
  using ObserverFunction = detail::Function<void(World&, UntypedNotice&)>;

  World();
  /// Options out of range are a failure.
  explicit World(const WorldOptions& options);
  /// Queries, lookups, pools and connections follow the contents. The world that was moved from is empty.
  World(World&& other) noexcept;
  World& operator=(World&& other) noexcept;
  /// Runs no hooks.
  ~World();

  // Entities

  /// Never returns an id that this world has held. Running out of indices is a failure.
  template <detail::TypedValue... Ts>
  Entity spawn(Ts&&... values) {
    const detail::Bundle& bundle = detail::bundle_of<Ts...>();
    if constexpr (are_simple<Ts...>) {
      std::array<void*, sizeof...(Ts)> places;
      if (const Entity entity = try_spawn_plain(bundle, places.data())) [[likely]] {
        [[maybe_unused]] std::size_t next = 0;
        (detail::write_plain(places[next++], values), ...);
        return entity;
      }
    }
    return spawn_bundle(bundle, detail::values_of(detail::unescaped(std::forward<Ts>(values))...).data());
  }
  Entity spawn(ComponentValues values);

  /// Spawns under a chosen id, of any generation. Refuses index 0, an index in use, and bits above 47.
  template <detail::TypedValue... Ts>
  Result<Entity> spawn_at(Entity id, Ts&&... values) {
    return spawn_bundle_at(id, detail::bundle_of<Ts...>(), detail::values_of(std::forward<Ts>(values)...).data());
  }
  Result<Entity> spawn_at(Entity id, ComponentValues values);

  /// Spawns `ids.size()` entities with copies of `values`, and fills `ids`. If a copy throws, none is spawned.
  template <detail::TypedValue... Ts>
    requires(!detail::ComputesRows<Ts...>)
  void spawn_batch(std::span<Entity> ids, const Ts&... values) {
    spawn_copies(ids, detail::bundle_of<Ts...>(), detail::values_of(values...).data());
  }
  void spawn_batch(std::span<Entity> ids, ComponentValues values);

  /// Spawns `ids.size()` entities with the components that `compute(std::size_t i)` returns for entity i: one, or a
  /// std::tuple.
  template <class F>
    requires detail::ComputesRows<F>
  void spawn_batch(std::span<Entity> ids, F&& compute) {
    detail::RowMaker<F> maker{compute};
    spawn_computed(ids, maker.bundle(), maker);
  }

  [[nodiscard]] bool alive(Entity entity) const {
    const std::uint32_t slot = entity.index() - view_->first_index;
    return slot < view_->record_count ? view_->records[slot].holds(entity) : detail::ask_whether_alive(core_, entity);
  }
  /// True while the entity is away in a Region. It is not alive then, and no other entity can take its index.
  [[nodiscard]] bool detached(Entity entity) const;
  /// False if it was dead already. The sources of its cascading relations die with it, and before it.
  bool despawn(Entity entity);
  /// Despawns every entity. Resources, hooks and groups stay.
  void clear();
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// The live ids, disabled ones too, in the order of their indices.
  [[nodiscard]] std::vector<Entity> entities() const;
  /// Empty if the entity is dead. One spawned inside a loop is on page 0 until the loop ends.
  [[nodiscard]] std::optional<EntityRecord> record(Entity entity) const;
  /// What the entity has, by name, undescribed types last.
  [[nodiscard]] std::vector<ComponentId> components(Entity entity) const;
  /// One line for a log: the id, the components, and the values of the debuggable ones.
  [[nodiscard]] std::string describe(Entity entity) const;

  // Components

  /// Inserts or replaces. False if it is dead. If a constructor throws, nothing is
  /// inserted.
  template <detail::TypedValue... Ts>
  bool set(Entity entity, Ts&&... values) {
    if constexpr (sizeof...(Ts) == 1 && are_simple<Ts...>) {
      if (void* slot = try_set<std::remove_cvref_t<Ts>...>(entity, false)) [[likely]] {
        detail::write_plain(slot, values...);
        return true;
      }
    }
    return set_slowly(entity, detail::unescaped(std::forward<Ts>(values))...);
  }
  /// Lets `set<T>(entity, value)` take a variable.
  template <class T>
  bool set(Entity entity, const std::type_identity_t<T>& value) {
    return set(entity, value);
  }
  bool set(Entity entity, ComponentValues values);
  bool set(Entity entity, ComponentId component, const void* value);

  /// Inserts the default value of each of Ts that is absent. False if the entity is dead.
  template <class... Ts>
  bool add(Entity entity) {
    if constexpr (sizeof...(Ts) == 1 && are_simple<Ts...> && (detail::is_tag<Ts> && ...)) {
      if (try_set<Ts...>(entity, true) != nullptr) [[likely]] {
        return true;
      }
      (static_cast<void>(detail::keyed_id<Ts>()), ...);
    }
    return add_bundle(entity, detail::bundle_of<Ts...>(), detail::defaults_of<Ts...>().data());
  }
  bool add(Entity entity, ComponentId component);

  /// True if it removed any. A value that is parked is removed too.
  template <class... Ts>
  bool remove(Entity entity) {
    if constexpr (sizeof...(Ts) == 1 && !(is_pooled<Ts> && ...)) {
      const detail::Removal removal = try_remove_paged(entity, key_of<Ts>()...);
      if (removal != detail::Removal::not_short) [[likely]] {
        return removal == detail::Removal::done;
      }
      return remove(entity, detail::keyed_id<std::remove_const_t<Ts>>()...);
    } else {
      return remove_bundle(entity, detail::bundle_of<Ts...>());
    }
  }
  bool remove(Entity entity, ComponentId component);
  bool remove(Entity entity, std::span<const ComponentId> components);

  /// True if the entity is alive and has all of Ts.
  template <class T, class... Ts>
  [[nodiscard]] bool has(Entity entity) const {
    if constexpr (is_pooled<T>) return (has(entity, ComponentId::of<T>()) && ... && has<Ts>(entity));
    const auto ask = [&] { return detail::ask_whether_has(core_, entity, &detail::keyed_id<std::remove_const_t<T>>); };
    return (view_->has(entity, key_of<T>(), ask) && ... && has<Ts>(entity));
  }
  [[nodiscard]] bool has(Entity entity, ComponentId component) const;

  /// Null if the entity is dead or lacks T.
  template <class T>
  [[nodiscard]] const T* get(Entity entity) const {
    if constexpr (is_pooled<T>) return static_cast<const T*>(get(entity, ComponentId::of<T>()));
    check_access<T>(false);
    const auto ask = [&] { return detail::ask_for_value(core_, entity, &detail::keyed_id<std::remove_const_t<T>>); };
    return view_->get<T>(entity, key_of<T>(), ask);
  }
  [[nodiscard]] const void* get(Entity entity, ComponentId component) const;

  /// The entity's own T, or else that of the nearest base by IsA, disabled or not. Null if there is none.
  template <class T>
  [[nodiscard]] const T* inherited(Entity entity) const {
    return static_cast<const T*>(inherited(entity, ComponentId::of<T>()));
  }
  [[nodiscard]] const void* inherited(Entity entity, ComponentId component) const;
  /// Like get, and counts as a change. Writes through the pointer are seen for as long as it is good.
  template <class T>
  [[nodiscard]] T* get_mut(Entity entity) {
    if constexpr (is_pooled<T>) return static_cast<T*>(get_mut(entity, ComponentId::of<T>()));
    check_access<T>(true);
    if (T* value = view_->writable<T>(entity, key_of<T>())) [[likely]] {
      return value;
    }
    return static_cast<T*>(get_mut(entity, detail::keyed_id<std::remove_const_t<T>>()));
  }
  [[nodiscard]] void* get_mut(Entity entity, ComponentId component);

  /// add, then get_mut. Inside a loop it may return a staged value, which is good until the loop ends.
  template <class T>
  T* ensure(Entity entity) {
    T* present = is_pooled<T> ? nullptr : view_->writable<T>(entity, key_of<T>());
    if (present != nullptr && view_->depth() == 0) return present;
    static_cast<void>(detail::keyed_id<T>());
    return static_cast<T*>(ensure(entity, detail::defaults_of<T>()[0].component));
  }
  void* ensure(Entity entity, ComponentId component);

  /// Switches T off and keeps its value, as a Parked<T>: on_remove runs, and queries and get no longer see it. False if
  /// the entity is dead or lacks T.
  template <class T>
  bool park(Entity entity) {
    static_cast<void>(ComponentId::of<Parked<T>>());
    return park(entity, ComponentId::of<T>());
  }
  /// A failure for an undescribed component whose Parked<T> the program has not named.
  bool park(Entity entity, ComponentId component);
  /// Gives back a parked value, with on_add and on_set. If the entity has been given a T meanwhile, that stays and the
  /// parked one goes. False if there was none.
  template <class T>
  bool unpark(Entity entity) {
    static_cast<void>(ComponentId::of<Parked<T>>());
    return unpark(entity, ComponentId::of<T>());
  }
  bool unpark(Entity entity, ComponentId component);

  /// A handle for reads or writes of one component, which follows the world when that moves.
  template <class T>
  [[nodiscard]] Lookup<T> lookup() {
    return Lookup<T>(anchor(), ComponentId::of<T>());
  }
  template <class T>
  [[nodiscard]] Lookup<T> lookup() const {
    static_assert(std::is_const_v<T>, "quire: a const World only reads. Write lookup<const T>()");
    return Lookup<T>(anchor(), ComponentId::of<T>());
  }

  /// Every value of a component, paged or pooled, those of disabled entities too. Good until the next change.
  [[nodiscard]] std::vector<StorageRun> storage(ComponentId component) const;

  // Resources

  /// Inserts or replaces the world's one T, which keeps its address until it is removed.
  template <detail::TypedValue T>
  std::remove_cvref_t<T>* set_resource(T&& value) {
    return static_cast<std::remove_cvref_t<T>*>(set_resource(detail::value_of(std::forward<T>(value))));
  }
  template <class T>
  T* set_resource(const std::type_identity_t<T>& value) {
    return set_resource(value);
  }
  void* set_resource(const ComponentValue& value);
  void* set_resource(ComponentId component, const void* value);

  /// Null if there is none.
  template <class T>
  [[nodiscard]] const T* resource() const {
#ifdef NDEBUG
    if (const std::uint32_t key = key_of<T>(); key != 0 && key < view_->resource_count)
      return static_cast<const T*>(view_->resources[key]);
#endif
    return static_cast<const T*>(resource(detail::keyed_id<std::remove_const_t<T>>()));
  }
  [[nodiscard]] const void* resource(ComponentId component) const;

  template <class T>
  [[nodiscard]] T* resource_mut() {
    return static_cast<T*>(resource_mut(ComponentId::of<T>()));
  }
  [[nodiscard]] void* resource_mut(ComponentId component);

  /// False if there was none.
  template <class T>
  bool remove_resource() {
    return remove_resource(ComponentId::of<T>());
  }
  bool remove_resource(ComponentId component);
  /// The resources that are set, in the order first set.
  [[nodiscard]] std::vector<ComponentId> resources() const;

  // Queries

  /// Cheap to call every frame: the world caches the plan.
  template <class... Terms>
  [[nodiscard]] Query<Terms...> query(detail::CallSite site = detail::CallSite::here()) {
    return make_query<Terms...>(site);
  }
  template <class... Terms>
  [[nodiscard]] Query<Terms...> query(detail::CallSite site = detail::CallSite::here()) const {
    static_assert((!detail::TermOf<Terms>::writes && ...), "quire: a const World only reads. Make each term const");
    return make_query<Terms...>(site);
  }
  /// Naming one component twice with a write is a failure, as is any write through a const World.
  [[nodiscard]] UntypedQuery query(const AccessDescriptor& access);
  [[nodiscard]] UntypedQuery query(const AccessDescriptor& access) const;

  /// Sets copies of `values` on every match. It works a page at a time where it can.
  /// Like remove_all and despawn_all, it returns how many entities matched.
  template <class Q, detail::TypedValue... Ts>
  std::size_t set_all(Q&& query, const Ts&... values) {
    return set_all_bundle(detail::handle_to_run(std::forward<Q>(query)), detail::bundle_of<Ts...>(),
                          detail::values_of(values...).data());
  }
  template <class Q>
  std::size_t set_all(Q&& query, ComponentValues values) {
    return set_all_values(detail::handle_to_run(std::forward<Q>(query)), values);
  }

  template <class... Ts, class Q>
  std::size_t remove_all(Q&& query) {
    return remove_all_bundle(detail::handle_to_run(std::forward<Q>(query)), detail::bundle_of<Ts...>());
  }
  template <class Q>
  std::size_t remove_all(Q&& query, ComponentId component) {
    return remove_all_bundle(detail::handle_to_run(std::forward<Q>(query)), detail::intern_bundle({&component, 1}));
  }

  template <class Q>
  std::size_t despawn_all(Q&& query) {
    return despawn_matches(detail::handle_to_run(std::forward<Q>(query)));
  }

  // Pools and groups

  template <class T>
  [[nodiscard]] Pool<T> pool() {
    check_pooled<T>();
    return Pool<T>(pool(ComponentId::of<T>()));
  }
  template <class T>
  [[nodiscard]] Pool<const T> pool() const {
    check_pooled<T>();
    return Pool<const T>(pool(ComponentId::of<T>()));
  }
  /// A failure if the component is not pooled.
  [[nodiscard]] UntypedPool pool(ComponentId component) const;
  /// The pools that this world has used, in the order first used.
  [[nodiscard]] std::vector<UntypedPool> pools() const;
  /// The untyped twins of Pool::values and Pool::sort.
  [[nodiscard]] void* pool_data_mut(ComponentId component);
  void sort_pool(ComponentId component, detail::FunctionRef<bool(const void*, const void*)> less);

  /// Makes the group of Ts, or finds it. An error, with nothing changed, if one of them is not pooled or belongs to
  /// another group, or if a new group is asked for inside a loop.
  template <class... Ts>
  Result<Group<Ts...>> group() {
    static_assert(sizeof...(Ts) >= 2, "quire: a group aligns two pools or more. For one, use pool<T>()");
    Result<UntypedGroup> made = group(std::array{ComponentId::of<Ts>()...});
    if (!made) return made.error();
    return Group<Ts...>(*std::move(made), query<Ts...>());
  }
  Result<UntypedGroup> group(std::span<const ComponentId> components);

  // Changes and hooks

  template <class... Terms>
  [[nodiscard]] Watch<Terms...> watch() {
    return Watch<Terms...>(core());
  }
  [[nodiscard]] UntypedWatch watch(const AccessDescriptor& access);

  /// A hook is `hook(World&, Entity, const T&)`. Those of one call run by component name, undescribed types last,
  /// and then in the order connected. This one runs after T is inserted, with all of that call's components in place.
  template <class T, class F>
  Connection on_add(F hook) {
    return on_add(ComponentId::of<T>(), erase_hook<T>(std::move(hook)));
  }
  Connection on_add(ComponentId component, HookFunction hook);

  /// Runs before a set overwrites T, with the old value.
  template <class T, class F>
  Connection on_replace(F hook) {
    return on_replace(ComponentId::of<T>(), erase_hook<T>(std::move(hook)));
  }
  Connection on_replace(ComponentId component, HookFunction hook);

  /// Runs after T is given a value by set or by a spawn, and after on_add. Terms, get_mut and add do not run it.
  template <class T, class F>
  Connection on_set(F hook) {
    return on_set(ComponentId::of<T>(), erase_hook<T>(std::move(hook)));
  }
  Connection on_set(ComponentId component, HookFunction hook);

  /// Runs before T goes, by any path but ~World. If it throws, T stays.
  template <class T, class F>
  Connection on_remove(F hook) {
    return on_remove(ComponentId::of<T>(), erase_hook<T>(std::move(hook)));
  }
  Connection on_remove(ComponentId component, HookFunction hook);

  /// Inside a hook, what made it run. Elsewhere Cause::call.
  [[nodiscard]] Cause cause() const;

  // Notices

  /// Calls `observer(World&, Notice<T>&)` for each T that is sent to the entity, or passes it on its way up.
  template <class T, class F>
  Connection observe(Entity entity, F observer) {
    return observe(ComponentId::of<T>(), entity, detail::erase_observer<T>(std::move(observer)));
  }
  /// Returns a Connection that is not connected if the entity is dead.
  Connection observe(ComponentId type, Entity entity, ObserverFunction observer);
  /// Observes every entity, after that entity's own observers. So it is called at each step of a notice's way.
  template <class T, class F>
  Connection observe(F observer) {
    return observe(ComponentId::of<T>(), detail::erase_observer<T>(std::move(observer)));
  }
  Connection observe(ComponentId type, ObserverFunction observer);
  /// Shows the event to the observers of the entity, and then to those of each ancestor by ChildOf, until one stops it.
  /// They run at once, as a loop does, unless changes are queued for the entity: the notice then waits behind those.
  /// False if the entity is dead.
  template <detail::TypedValue T>
  bool notify(Entity entity, T&& event) {
    return notify(entity, detail::value_of(std::forward<T>(event)));
  }
  bool notify(Entity entity, const ComponentValue& event);

  // Indexes. The world makes each at the first call and keeps it, so asking again is cheap. T is the component, and
  // need only be written if it has the member from a base class.

  template <auto Member, class T = detail::OwnerOf<Member>>
  [[nodiscard]] Index<Member, T> index() const {
    return Index<Member, T>(core());
  }
  template <class T>
  void index() const {
    static_assert(sizeof(T) == 0, "quire: an index takes a pointer to a data member, as in index<&Unit::team>()");
  }
  /// `field` is a path of field names, as in "stats.team". An error unless it leads to a number, a bool, an enum, an
  /// Entity or a string.
  [[nodiscard]] Result<UntypedIndex> index(ComponentId component, std::string_view field) const;
  template <auto Member, class T = detail::OwnerOf<Member>>
  [[nodiscard]] SortedIndex<Member, T> sorted_index() const {
    return SortedIndex<Member, T>(core());
  }
  [[nodiscard]] Result<UntypedSortedIndex> sorted_index(ComponentId component, std::string_view field) const;
  template <class T, auto Member = nullptr>
  [[nodiscard]] SpatialIndex<T, Member> spatial_index(const SpatialOptions& options = {}) const {
    return SpatialIndex<T, Member>(core(), options);
  }
  template <auto Member>
  [[nodiscard]] SpatialIndex<detail::OwnerOf<Member>, Member> spatial_index(const SpatialOptions& options = {}) const {
    return spatial_index<detail::OwnerOf<Member>, Member>(options);
  }
  /// An error unless `field`, which may be empty, leads to 2 or 3 numbers.
  [[nodiscard]] Result<UntypedSpatialIndex> spatial_index(ComponentId component, std::string_view field,
                                                          const SpatialOptions& options = {}) const;
  /// The indexes that the world keeps, in the order made.
  [[nodiscard]] std::vector<IndexInfo> indexes() const;

  // Relations and prefabs

  /// Links `source` to `target` by R. A link that exists is left as it is, and a new one has R's default value. An
  /// error, with nothing changed, if either is dead or an acyclic relation would get a cycle.
  template <class R>
  Result<void> relate(Entity source, Entity target) {
    return relate(detail::defaults_of<R>()[0].component, source, target);
  }
  Result<void> relate(ComponentId relation, Entity source, Entity target);
  /// Makes the link with this value, or replaces the value of the one that exists.
  template <detail::TypedValue R>
  Result<void> relate(Entity source, Entity target, R&& value) {
    return relate(source, target, detail::value_of(std::forward<R>(value)));
  }
  template <class R>
  Result<void> relate(Entity source, Entity target, const std::type_identity_t<R>& value) {
    return relate(source, target, value);
  }
  Result<void> relate(Entity source, Entity target, const ComponentValue& value);
  /// The value on a link, or null if there is no such link. Good until a link of R is made or broken, or maintain()
  /// runs.
  template <class R>
  [[nodiscard]] const R* link(Entity source, Entity target) const {
    return static_cast<const R*>(link(ComponentId::of<R>(), source, target));
  }
  [[nodiscard]] const void* link(ComponentId relation, Entity source, Entity target) const;
  /// Like link, and counts as a change of the source's Related<R>. Writes are seen for as long as the pointer is good.
  template <class R>
  [[nodiscard]] R* link_mut(Entity source, Entity target) {
    return static_cast<R*>(link_mut(ComponentId::of<R>(), source, target));
  }
  [[nodiscard]] void* link_mut(ComponentId relation, Entity source, Entity target);
  /// False if there was no such link.
  template <class R>
  bool unrelate(Entity source, Entity target) {
    return unrelate(ComponentId::of<R>(), source, target);
  }
  bool unrelate(ComponentId relation, Entity source, Entity target);

  template <class R>
  [[nodiscard]] bool related(Entity source, Entity target) const {
    return related(ComponentId::of<R>(), source, target);
  }
  [[nodiscard]] bool related(ComponentId relation, Entity source, Entity target) const;

  /// The first of the entity's targets, or null.
  template <class R>
  [[nodiscard]] Entity target(Entity source) const {
    return target(ComponentId::of<R>(), source);
  }
  [[nodiscard]] Entity target(ComponentId relation, Entity source) const { return targets(relation, source).front(); }

  template <class R>
  [[nodiscard]] Links targets(Entity source) const {
    return targets(ComponentId::of<R>(), source);
  }
  [[nodiscard]] Links targets(ComponentId relation, Entity source) const;

  template <class R>
  [[nodiscard]] Links sources(Entity target) const {
    return sources(ComponentId::of<R>(), target);
  }
  [[nodiscard]] Links sources(ComponentId relation, Entity target) const;

  /// Follows Names down from an entity that has no parent, as in "ship/gun", or from the children of `parent`.
  /// Null if there is no such entity; of several, the one with the lowest index.
  [[nodiscard]] Entity find(std::string_view path) const;
  [[nodiscard]] Entity find(Entity parent, std::string_view path) const;
  /// The Names from the root down to the entity, as find takes them. Empty if it is dead, or if it or an ancestor has
  /// no Name. In a name, a slash is written as `\/`, a backslash as `\\` and a NUL as `\0`; the empty name is `\e`.
  [[nodiscard]] std::string path(Entity entity) const;

  /// Spawns a copy of the prefab and returns its root, which also gets `overrides`. References and links between the
  /// prefab's entities point into the copy. Others stay as they are in the world that the prefab came from, and in any
  /// other become null. A link to a dead entity is dropped.
  template <detail::TypedValue... Ts>
  Entity instantiate(const Prefab& prefab, Ts&&... overrides) {
    return instantiate(prefab, ComponentValues(detail::values_of(std::forward<Ts>(overrides)...)));
  }
  Entity instantiate(const Prefab& prefab, ComponentValues overrides);

  // Upkeep

  /// Moves rows whose components have differed from their page's for some calls to where they belong, packs and merges
  /// pages, and frees what is empty. Call it once a frame. It moves at most `max_rows` rows, leaving the rest for later
  /// calls, and returns how many it moved. Inside a loop it is a failure.
  std::size_t maintain(std::size_t max_rows = SIZE_MAX);
  /// Each set of paged components that some entity has. It looks at every row of an unsettled page.
  [[nodiscard]] std::vector<ArchetypeView> archetypes() const;
  [[nodiscard]] WorldStats stats() const;
  /// Checks every invariant, slowly.
  Result<void> validate() const;

  /// For the library's own use.
  [[nodiscard]] detail::Core& core() const {
    if (core_ == nullptr) [[unlikely]] {
      revive();
    }
    return *core_;
  }

 private:
  template <class T>
  static constexpr bool is_pooled =
      detail::DescriptionOf<std::remove_const_t<T>>::is_pooled || detail::is_related<std::remove_const_t<T>>;

  /// The caller's own code may write them into a row, and nothing comes with them.
  template <class... Ts>
  static constexpr bool are_simple = detail::are_plain<Ts...> && !(detail::has_needs<Ts> || ...);

  template <class... Terms>
  Query<Terms...> make_query(detail::CallSite site) const {
    return Query<Terms...>(core(), site);
  }

  template <class T>
  static std::uint32_t key_of() noexcept {
    return detail::load_relaxed(detail::column_key<std::remove_const_t<T>>);
  }

  /// In a debug build, a failure if a system reaches T without declaring it and another could race with it.
  template <class T>
  void check_access([[maybe_unused]] bool writes) const {
#ifndef NDEBUG
    check_access(ComponentId::of<T>(), writes);
#endif
  }

  /// Where to write a plain value, or null to send the caller down the general path. With `adds`, a tag that is there
  /// stays.
  template <class T>
  void* try_set(Entity entity, bool adds) {
    if constexpr (is_pooled<T>) {
      return adds ? nullptr : try_set_pooled(entity, detail::bundle_of<T>());
    } else {
      const std::uint32_t key = key_of<T>();
      void* value = detail::is_tag<T> ? nullptr : view_->settable<T>(entity, key);
      return value != nullptr ? value : try_set_paged(entity, key, adds);
    }
  }

  template <class... Ts>
  bool set_slowly(Entity entity, Ts&&... values) {
    if constexpr (sizeof...(Ts) == 1 && detail::are_plain<Ts...>) {
      if (key_of<std::remove_cvref_t<Ts>...>() == 0) static_cast<void>(detail::keyed_id<std::remove_cvref_t<Ts>...>());
    }
    return set_bundle(entity, detail::bundle_of<Ts...>(), detail::values_of(std::forward<Ts>(values)...).data());
  }

  template <class T>
  static consteval void check_pooled() {
    static_assert(is_pooled<T>, "quire: this component lives in pages. Describe it with quire::pooled, or use a query");
  }

  template <class T, class F>
  static HookFunction erase_hook(F hook) {
    static_assert(std::is_invocable_v<F&, World&, Entity, const T&>, "quire: a hook takes (World&, Entity, const T&)");
    return [hook = std::move(hook)](World& world, Entity entity, const void* value) mutable {
      hook(world, entity, *static_cast<const T*>(value));
    };
  }

  void revive() const;
  void destroy() noexcept;

  // The `try_` calls only make room, and return null to send the caller down the general path.
  Entity try_spawn_plain(const detail::Bundle& bundle, void** places);
  void* try_set_paged(Entity entity, std::uint32_t key, bool adds);
  void* try_set_pooled(Entity entity, const detail::Bundle& bundle) noexcept;

  Entity spawn_bundle(const detail::Bundle& bundle, const ComponentValue* values);
  Result<Entity> spawn_bundle_at(Entity id, const detail::Bundle& bundle, const ComponentValue* values);
  void spawn_copies(std::span<Entity> ids, const detail::Bundle& bundle, const ComponentValue* values);
  void spawn_computed(std::span<Entity> ids, const detail::Bundle& bundle, detail::MakeRows make);
  bool set_bundle(Entity entity, const detail::Bundle& bundle, const ComponentValue* values);
  bool add_bundle(Entity entity, const detail::Bundle& bundle, const ComponentValue* values);
  bool remove_bundle(Entity entity, const detail::Bundle& bundle);
  detail::Removal try_remove_paged(Entity entity, std::uint32_t key);
  Entity spawn_any(const detail::Bundle& bundle, const ComponentValue* values);
  bool set_any(Entity entity, const detail::Bundle& bundle, const ComponentValue* values);
  bool remove_any(Entity entity, const detail::Bundle& bundle);
  bool despawn_any(Entity entity);
  std::size_t set_all_bundle(const detail::QueryHandle& query, const detail::Bundle& bundle,
                             const ComponentValue* values);
  std::size_t set_all_values(const detail::QueryHandle& query, ComponentValues values);
  std::size_t remove_all_bundle(const detail::QueryHandle& query, const detail::Bundle& bundle);
  std::size_t despawn_matches(const detail::QueryHandle& query);
  [[nodiscard]] std::shared_ptr<const detail::Anchor> anchor() const;
  void check_access(ComponentId component, bool writes) const;

  mutable detail::Core* core_ = nullptr;
  mutable const detail::WorldView* view_ = &detail::empty_view;
};

}  // namespace quire
