// A pass from Lua over the world's rows or columns, against the same loop over plain Lua tables.

#include <quire/lua.hpp>
#include <quire/quire.hpp>

#include <string>

#include "harness/harness.hpp"
#include "harness/scene.hpp"

namespace bench::scripted {

struct Position {
  float x, y, z;
};
QUIRE_COMPONENT(Position, "bench::lua::position", (x, y, z), quire::guest_visible);
struct Velocity {
  float x, y, z;
};
QUIRE_COMPONENT(Velocity, "bench::lua::velocity", (x, y, z), quire::guest_visible);

namespace {

// Every number stays a multiple of 1/64 that a float holds exactly, so the doubles of the tables give the same sum.
constexpr const char* in_world = R"(
  local position, velocity = "bench::lua::position", "bench::lua::velocity"
  for i = 0, count - 1 do
    world:spawn({ [position] = { x = i + 0.0, y = 1.0, z = 2.0 }, [velocity] = { x = i % 8 + 0.0, y = 1.0, z = -1.0 } })
  end
  function checksum()
    local sum = 0
    for _, p in world:query(position) do sum = sum + 64 * (p.x + 3 * p.y + 7 * p.z) end
    return sum
  end
)";

constexpr const char* by_rows = R"(
  world:system("physics", "move", { read = { velocity }, write = { position } }, function(dt)
    for _, p, v in world:query(position, velocity) do
      p.x = p.x + v.x * dt
      p.y = p.y + v.y * dt
      p.z = p.z + v.z * dt
    end
  end))";

constexpr const char* by_columns = R"(
  world:system("physics", "move", { read = { velocity }, write = { position } }, function(dt)
    for _, p, v in world:columns(position, velocity) do
      p.x = p.x + v.x * dt
      p.y = p.y + v.y * dt
      p.z = p.z + v.z * dt
    end
  end))";

constexpr const char* by_copied_columns = R"(
  world:system("physics", "move", { read = { velocity }, write = { position } }, function(dt)
    for ids, p, v in world:columns(position, velocity) do
      local x, y, z = world:copy(p.x), world:copy(p.y), world:copy(p.z)
      local vx, vy, vz = world:copy(v.x), world:copy(v.y), world:copy(v.z)
      for i = 1, #ids do
        x[i] = x[i] + vx[i] * dt
        y[i] = y[i] + vy[i] * dt
        z[i] = z[i] + vz[i] * dt
      end
      p.x, p.y, p.z = x, y, z
    end
  end))";

constexpr const char* in_tables = R"(
  local positions, velocities = {}, {}
  for i = 0, count - 1 do
    positions[i + 1] = { x = i + 0.0, y = 1.0, z = 2.0 }
    velocities[i + 1] = { x = i % 8 + 0.0, y = 1.0, z = -1.0 }
  end
  world:system("physics", "move", {}, function(dt)
    local positions, velocities = positions, velocities
    for i = 1, #positions do
      local p, v = positions[i], velocities[i]
      p.x = p.x + v.x * dt
      p.y = p.y + v.y * dt
      p.z = p.z + v.z * dt
    end
  end)
  function checksum()
    local sum = 0
    for _, p in ipairs(positions) do sum = sum + 64 * (p.x + 3 * p.y + 7 * p.z) end
    return sum
  end
)";

struct LuaPass : Workload {
  LuaPass(const char* scene, const char* pass, const quire::lua::Budget& budget) : Workload(usual_entities) {
    *mods.load("pass", "local count = " + std::to_string(usual_entities) + scene + pass, budget);
  }
  void run() override { schedule.tick(dt); }
  std::uint64_t checksum() override { return *mods.call<std::uint64_t>("pass", "checksum"); }

  quire::World world;
  quire::Schedule schedule{world, {.threads = 1}};
  quire::lua::Mods mods{schedule};
};

constexpr quire::lua::Budget usual_budget;
/// With nothing to count, Lua runs with no hook, as a bare interpreter does.
constexpr quire::lua::Budget uncounted{.instructions = 0, .load_instructions = 0, .seconds = 0};

void race_lua(Report& report) {
  const std::vector<Figure> times =
      report.race("lua_query", {contestant<LuaPass>("Quire", in_world, by_rows, usual_budget),
                                contestant<LuaPass>("tables", in_tables, "", uncounted),
                                contestant<LuaPass>("in a mod", in_tables, "", usual_budget)});
  report.judge("lua_query", times[0], times[1], "ns", 0.25);
  report.judge("lua_query_budgeted", times[0], times[2], "ns", std::nullopt);
}

void race_lua_columns(Report& report) {
  const std::vector<Figure> times =
      report.race("lua_columns", {contestant<LuaPass>("Quire", in_world, by_columns, usual_budget),
                                  contestant<LuaPass>("tables", in_tables, "", uncounted),
                                  contestant<LuaPass>("copied", in_world, by_copied_columns, usual_budget)});
  report.judge("lua_columns", times[0], times[1], "ns", 0.5);
  report.judge("lua_columns_copied", times[2], times[1], "ns", std::nullopt);
}

const Registration lua_rows{{"lua_query", race_lua}, {"lua_columns", race_lua_columns}};

}  // namespace
}  // namespace bench::scripted
